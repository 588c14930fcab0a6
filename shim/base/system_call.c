#include "base/system_call.h"

#include <errno.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/hash_table.h"
#include "base/sandbox.h"

enum { SHARDS = 16, DRAIN_STEP_NS = 100000, DRAIN_STEPS = 100 };

/* Spread out, so that threads seldom share a cache line. */
static struct {
    _Alignas(CACHE_LINE) unsigned count;
} under_way[SHARDS];

long system_call_make(const struct system_call *call)
{
    const uint64_t *arguments = call->arguments;
    unsigned *count = &under_way[hash_mix(0, (uintptr_t)call >> 16) % SHARDS].count;
    long result = -1;
    __atomic_add_fetch(count, 1, __ATOMIC_SEQ_CST);
    if (likely(sandbox_allows(call)))
        result = syscall(call->number, arguments[0], arguments[1], arguments[2], arguments[3],
                         arguments[4], arguments[5]);
    else
        errno = EPERM;
    __atomic_sub_fetch(count, 1, __ATOMIC_RELEASE);
    return result;
}

__attribute__((no_sanitize("thread"))) long system_call_unchecked(long number, long a, long b,
                                                                  long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = e;
    register long sixth __asm__("r9") = f;
    long result = number;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
#else
    register long call __asm__("x8") = number;
    register long result __asm__("x0") = a;
    register long second __asm__("x1") = b;
    register long third __asm__("x2") = c;
    register long fourth __asm__("x3") = d;
    register long fifth __asm__("x4") = e;
    register long sixth __asm__("x5") = f;
    __asm__ volatile("svc #0"
                     : "+r"(result)
                     : "r"(call), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "memory");
#endif
    return result;
}

void system_calls_drain(void)
{
    int steps = 0;
    for (size_t i = 0; i < SHARDS; i++) {
        const struct timespec step = {.tv_nsec = DRAIN_STEP_NS};
        const struct system_call *sleep = SYSTEM_CALL(SYS_nanosleep, &step);
        /* The filter that is on its way is not in force yet. */
        while (__atomic_load_n(&under_way[i].count, __ATOMIC_SEQ_CST) && steps++ < DRAIN_STEPS) {
            if (sandbox_allows_for_now(sleep))
                syscall(SYS_nanosleep, &step, NULL);
        }
    }
}

void system_call_sleep(int64_t ns)
{
    const struct timespec span = {ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    system_call(SYS_nanosleep, &span);
}
