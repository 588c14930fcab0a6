/* The calls by which a program restricts itself, or would unknowingly stop our counters. */
#include <errno.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/sandbox.h"
#include "preload/hooks.h"
#include "preload/next.h"
#include "runtime/pause.h"
#include "runtime/process.h"

/* For threads and regions to come, where a filter lets no memory be mapped. Untouched, it is free.
 */
enum { STORE_RESERVE = 16 << 20, PRIVATE_RESERVE = 1 << 20, PASSING_ON_RESERVE = 64 << 10 };

typedef long passer(const struct system_call *call);

static void reserve_if_needed(const struct sandbox_filter *filter)
{
    struct since_fork *own = process.own;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    if (!sandbox_filter_allows(filter, SYSTEM_CALL(SYS_mremap, 0, 0, 0, MREMAP_MAYMOVE)) &&
        own->store.header)
        store_reserve(&own->store, STORE_RESERVE);
    if (!sandbox_filter_allows(filter,
                               SYSTEM_CALL(SYS_mmap, 0, 0, PROT_READ | PROT_WRITE, flags))) {
        arena_reserve(&own->arena, PRIVATE_RESERVE);
        arena_reserve(&process.lasting, PRIVATE_RESERVE);
    }
}

static long install_filter(const struct system_call *call, passer *pass_on)
{
    const struct sock_fprog *program = (const struct sock_fprog *)call->arguments[2];
    /* Libraries find out what the kernel can do by such mistakes. */
    if (!program || !program->filter || program->len > BPF_MAXINSNS)
        return pass_on(call);
    int saved_errno = errno;
    /* A child of a raw clone has its last chance to join the recorder. */
    thread_restart_if_forked();
    struct thread *thread = pause_self();
    struct sandbox_filter *filter = sandbox_copy_filter(program);
    reserve_if_needed(filter);
    resume_self(thread);
    sandbox_expect_filter(filter);
    signals_reconsider();
    errno = saved_errno;
    long result = pass_on(call);
    saved_errno = errno;
    /* A thread's id means that TSYNC has failed, unless a listener's descriptor was asked for. */
    bool has_listener = call->number == SYS_seccomp && call->arguments[1] & (1U << 3);
    bool is_installed = result == 0 || (result > 0 && has_listener);
    sandbox_settle_filter(filter, is_installed);
    if (!is_installed)
        signals_reconsider();
    else if (arena_reserve(&process.lasting, PASSING_ON_RESERVE))
        environ = sandbox_pass_on(&process.lasting, environ);
    errno = saved_errno;
    return result;
}

/* On x86 it even forbids reading the clock, so the thread's later markers do nothing. */
static long enter_strict_mode(const struct system_call *call, passer *pass_on)
{
    int saved_errno = errno;
    thread_restart_if_forked();
    resume_self(pause_self());
    sandbox_set_strict_mode(STRICT_EXPECTED);
    signals_reconsider();
    errno = saved_errno;
    long result = pass_on(call);
    saved_errno = errno;
    sandbox_set_strict_mode(result == 0 ? STRICT_ON : STRICT_OFF);
    if (result == 0)
        thread_ignore_markers();
    else
        signals_reconsider();
    errno = saved_errno;
    return result;
}

/* It stops every event that the thread has opened, and is meant for the program's own. */
static long disable_programs_events(const struct system_call *call, passer *pass_on)
{
    struct thread *thread = pause_self();
    long result = pass_on(call);
    if (thread)
        counters_enable(&thread->counters);
    resume_self(thread);
    return result;
}

static long watch(const struct system_call *call, passer *pass_on)
{
    const uint64_t *arguments = call->arguments;
    int request = (int)arguments[0];
    if (!LOAD_ACQUIRE(process.published))
        return pass_on(call);
    if (call->number == SYS_prctl && request == PR_TASK_PERF_EVENTS_DISABLE)
        return disable_programs_events(call, pass_on);
    bool is_prctl = call->number == SYS_prctl && request == PR_SET_SECCOMP;
    bool is_seccomp = call->number == SYS_seccomp;
    if ((is_prctl && arguments[1] == SECCOMP_MODE_FILTER) ||
        (is_seccomp && request == SECCOMP_SET_MODE_FILTER))
        return install_filter(call, pass_on);
    if ((is_prctl && arguments[1] == SECCOMP_MODE_STRICT) ||
        (is_seccomp && request == SECCOMP_SET_MODE_STRICT && !(uint32_t)arguments[1]))
        return enter_strict_mode(call, pass_on);
    return pass_on(call);
}

static long pass_to_prctl(const struct system_call *call)
{
    const uint64_t *arguments = call->arguments;
    return NEXT(prctl)((int)arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
}

EXPORT int prctl(int option, ...)
{
    struct system_call call = {SYS_prctl, {(uint64_t)option}};
    va_list list;
    va_start(list, option);
    for (size_t i = 1; i < 5; i++)
        call.arguments[i] = va_arg(list, unsigned long);
    va_end(list);
    return (int)watch(&call, pass_to_prctl);
}

/* Allocators and sanitizers call syscall() before dlsym() can be used. */
static long without_libc(long number, long a, long b, long c, long d, long e, long f)
{
    long result = system_call_unchecked(number, a, b, c, d, e, f);
    if (result >= 0 || result < -4095)
        return result;
    errno = (int)-result;
    return -1;
}

static __typeof__(without_libc) *next_syscall(void)
{
    __typeof__(without_libc) *next = next_address_if_found(NEXT_syscall);
    return next ? next : without_libc;
}

static long pass_to_syscall(const struct system_call *call)
{
    const long *arguments = (const long *)call->arguments;
    return next_syscall()(call->number, arguments[0], arguments[1], arguments[2], arguments[3],
                          arguments[4], arguments[5]);
}

static NOINLINE long watch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    return watch(SYSTEM_CALL(number, a, b, c, d, e, f), pass_to_syscall);
}

/* libseccomp and Chromium install their filters by it. Both architectures pass these as varargs. */
EXPORT long any_syscall(long number, long a, long b, long c, long d, long e,
                        long f) __asm__("syscall");
long any_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (unlikely(number == SYS_seccomp || number == SYS_prctl))
        return watch_syscall(number, a, b, c, d, e, f);
    return next_syscall()(number, a, b, c, d, e, f);
}
