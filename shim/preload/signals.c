/*
 * A signal that would kill the process writes the results first. Our handler stands wherever the
 * program has SIG_DFL, and is shown to the program as SIG_DFL.
 */
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "counters/usage.h"
#include "preload/hooks.h"
#include "preload/next.h"
#include "runtime/process.h"
#include "runtime/save.h"
#include "runtime/signal_stack.h"

/* sigset() is deprecated, but programs still call it. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

typedef void info_handler(int number, siginfo_t *info, void *context);

/* The program's handlers that wrap_handler() stands in for. */
static info_handler *wrapped[NSIG];

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE;
}

#define NAMED(number) [number] = #number

/* The signals that kill by default and can be caught. */
static const char fatal_names[SIGSYS + 1][sizeof("SIGVTALRM")] = {
    NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT),   NAMED(SIGILL),  NAMED(SIGTRAP),
    NAMED(SIGABRT), NAMED(SIGBUS),  NAMED(SIGFPE),    NAMED(SIGUSR1), NAMED(SIGSEGV),
    NAMED(SIGUSR2), NAMED(SIGPIPE), NAMED(SIGALRM),   NAMED(SIGTERM), NAMED(SIGSTKFLT),
    NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGVTALRM), NAMED(SIGPROF), NAMED(SIGIO),
    NAMED(SIGPWR),  NAMED(SIGSYS),
};

static const char *fatal_name(int number)
{
    if (number > 0 && number <= SIGSYS)
        return fatal_names[number];
    return number >= SIGRTMIN && number <= SIGRTMAX ? "real-time" : "";
}

/* A container's first process ignores what it does not handle. */
static bool kills_by_default(int number)
{
    return *fatal_name(number) && (process.subject.pid != 1 || is_fault(number));
}

static void save_for_signal(int number)
{
    char buffer[32];
    struct text how = TEXT_IN(buffer);
    text_add(&how, "signal ");
    text_add_unsigned(&how, (uint64_t)number);
    TEXT_ADD(&how, " (", fatal_name(number), ")");
    save_final(text_string(&how));
}

/* The same signal is delivered again on return, so a core dump shows where it first struck. */
static void die_after_saving(int number, siginfo_t *info, void *context)
{
    save_for_signal(number);
    const struct sigaction by_default = {.sa_handler = SIG_DFL};
    NEXT(sigaction)(number, &by_default, NULL);
    if (syscall(SYS_rt_tgsigqueueinfo, getpid(), usage_own_tid(), number, info) != 0)
        (void)raise(number);
    /* It may have been let through only for the length of a sigsuspend(). */
    sigdelset(&((ucontext_t *)context)->uc_sigmask, number);
}

static void wrap_handler(int number, siginfo_t *info, void *context);

/* Puts our handler in the place of the present action, if that one could lose the results. */
static void cover(int number)
{
    struct sigaction action;
    if (!kills_by_default(number) || NEXT(sigaction)(number, NULL, &action) != 0)
        return;
    if (action.sa_handler == SIG_DFL) {
        action.sa_sigaction = die_after_saving;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
        sigfillset(&action.sa_mask);
    } else if (action.sa_handler != SIG_IGN && action.sa_sigaction != wrap_handler &&
               action.sa_sigaction != die_after_saving &&
               (number == SIGABRT || action.sa_flags & (int)SA_RESETHAND)) {
        STORE(wrapped[number], action.sa_sigaction);
        action.sa_sigaction = wrap_handler;
    } else {
        return;
    }
    NEXT(sigaction)(number, &action, NULL);
}

/* For handlers after which SIG_DFL comes back unseen: by SA_RESETHAND, or within abort(). */
static void wrap_handler(int number, siginfo_t *info, void *context)
{
    info_handler *handler = LOAD(wrapped[number]);
    cover(number);
    handler(number, info, context);
    if (number == SIGABRT) {
        save_for_signal(number);
        save_may_be_outlived();
    }
}

void signals_install(void)
{
    for (int number = 1; number < NSIG; number++)
        cover(number);
}

/* Makes an old action look as the program left it, and covers the new one. */
static void after_change(int number, struct sigaction *old, bool changed)
{
    if (old && old->sa_sigaction == die_after_saving)
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    else if (old && old->sa_sigaction == wrap_handler)
        old->sa_sigaction = LOAD(wrapped[number]);
    if (changed && kills_by_default(number) && process_has_result())
        cover(number);
}

EXPORT int sigaction(int number, const struct sigaction *restrict action,
                     struct sigaction *restrict old)
{
    int result = NEXT(sigaction)(number, action, old);
    if (result == 0)
        after_change(number, old, action != NULL);
    return result;
}

static sighandler_t after_signal(int number, sighandler_t replaced)
{
    struct sigaction old = {.sa_handler = replaced};
    if (replaced != SIG_ERR)
        after_change(number, &old, true);
    return old.sa_handler;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    return after_signal(number, NEXT(signal)(number, handler));
}

EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return after_signal(number, NEXT(sysv_signal)(number, handler));
}

EXPORT sighandler_t sigset(int number, sighandler_t handler)
{
    return after_signal(number, NEXT(sigset)(number, handler));
}

#define EXPORT_ALIAS(name, of) \
    EXPORT sighandler_t name(int number, sighandler_t handler) __THROW __attribute__((alias(#of)))

EXPORT_ALIAS(bsd_signal, signal);
EXPORT_ALIAS(ssignal, signal);
EXPORT_ALIAS(__sysv_signal, sysv_signal); /* what signal() means under -std=c11 */

/* A runtime that finds no alternate stack installs its own, as it would without us. */
EXPORT int sigaltstack(const stack_t *restrict stack, stack_t *restrict old)
{
    int result = NEXT(sigaltstack)(stack, old);
    if (result == 0 && old && signal_stack_is_ours(old))
        *old = (stack_t){.ss_flags = SS_DISABLE};
    return result;
}
