/*
 * A signal that would kill the process has the result written first. Our handler stands wherever
 * the program has SIG_DFL, and is shown to the program as SIG_DFL. Where it could change how the
 * process dies it stays away, and the recorder writes just afterwards.
 */
#include <errno.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/param.h>

#include "base/sandbox.h"
#include "base/signal_shield.h"
#include "preload/hooks.h"
#include "preload/next.h"
#include "results/ending.h"
#include "runtime/process.h"
#include "runtime/save.h"

/* sigset() is deprecated, but programs still call it. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* The auxiliary vector has the size of a signal's frame from Linux 5.14 on. */
enum { AUXILIARY_FRAME_SIZE = 51, USUAL_FRAME_SIZE = 4096, HANDLERS_ROOM = 4096 };

typedef void info_handler(int number, siginfo_t *info, void *context);

/* The program's handlers that wrap_handler() stands in for. */
static info_handler *wrapped[NSIG];
/* Some thread's alternate stack has no room for our handler on top of the program's. */
static bool has_small_stack;

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE;
}

static bool can_raise_again(int number)
{
    pid_t pid = process.own->pid;
    return !sandbox_has_filter() ||
           (sandbox_allows(SYSTEM_CALL(SYS_rt_sigaction, number)) &&
            sandbox_allows(SYSTEM_CALL(SYS_rt_tgsigqueueinfo, pid, pid, number)) &&
            sandbox_allows(SYSTEM_CALL(SYS_getpid)) && sandbox_allows(SYSTEM_CALL(SYS_gettid)) &&
            sandbox_allows(SYSTEM_CALL(SYS_rt_sigreturn)));
}

static bool may_cover(int number)
{
    /* A container's first process ignores what it does not handle. */
    bool kills = signal_is_fatal(number) && (process.own->pid != 1 || is_fault(number));
    /* A handler that runs on such a stack often ends in abort(). */
    return kills && !(number == SIGABRT && LOAD(has_small_stack)) && can_raise_again(number);
}

/* The same signal is delivered again on return, so a core dump shows where it first struck. */
static void die_after_saving(int number, siginfo_t *info, void *context)
{
    save_final((struct ending){ENDING_SIGNAL, (uint8_t)number});
    static const struct sigaction by_default = {.sa_handler = SIG_DFL};
    NEXT(sigaction)(number, &by_default, NULL);
    if (system_call(SYS_rt_tgsigqueueinfo, system_call(SYS_getpid), usage_own_tid(), number, info))
        (void)raise(number);
    /* It may have been let through only for the length of a sigsuspend(). */
    sigdelset(&((ucontext_t *)context)->uc_sigmask, number);
}

static void wrap_handler(int number, siginfo_t *info, void *context);

static struct sigaction dying_action(void)
{
    struct sigaction action = {.sa_sigaction = die_after_saving,
                               .sa_flags = SA_SIGINFO | SA_RESTART |
                                           (LOAD(has_small_stack) ? 0 : SA_ONSTACK)};
    sigfillset(&action.sa_mask);
    return action;
}

static void as_the_program_left_it(int number, struct sigaction *action)
{
    if (action->sa_sigaction == die_after_saving)
        *action = (struct sigaction){.sa_handler = SIG_DFL};
    else if (action->sa_sigaction == wrap_handler)
        action->sa_sigaction = LOAD(wrapped[number]);
}

/* Puts our handler in the place of an action that could lose the result, or takes it away. */
static void cover(int number, struct sigaction present, bool is_in_force)
{
    struct sigaction wanted = present;
    as_the_program_left_it(number, &wanted);
    if (may_cover(number) && wanted.sa_handler == SIG_DFL) {
        wanted = dying_action();
    } else if (may_cover(number) && wanted.sa_handler != SIG_IGN &&
               (number == SIGABRT || wanted.sa_flags & (int)SA_RESETHAND)) {
        STORE(wrapped[number], wanted.sa_sigaction);
        wanted.sa_sigaction = wrap_handler;
    }
    if (!is_in_force || wanted.sa_sigaction != present.sa_sigaction ||
        (wanted.sa_flags ^ present.sa_flags) & SA_ONSTACK)
        NEXT(sigaction)(number, &wanted, NULL);
}

static void reconsider(int number)
{
    struct sigaction present;
    if (signal_is_fatal(number) && sandbox_allows_for_now(SYSTEM_CALL(SYS_rt_sigaction, number)) &&
        NEXT(sigaction)(number, NULL, &present) == 0)
        cover(number, present, true);
}

/* For handlers after which SIG_DFL comes back unseen: by SA_RESETHAND, or within abort(). */
static void wrap_handler(int number, siginfo_t *info, void *context)
{
    info_handler *handler = LOAD(wrapped[number]);
    reconsider(number);
    handler(number, info, context);
    if (number == SIGABRT) {
        save_final((struct ending){ENDING_SIGNAL, SIGABRT});
        save_may_be_outlived();
    }
}

/* Nearly every action is SIG_DFL, so one call for each does. No signal arrives meanwhile. */
void signals_install(void)
{
    const struct sigaction dying = dying_action();
    struct signal_shield shield = signal_shield_raise();
    for (int number = 1; number < NSIG; number++) {
        struct sigaction old;
        if (may_cover(number) && NEXT(sigaction)(number, &dying, &old) == 0 &&
            old.sa_handler != SIG_DFL)
            cover(number, old, false);
    }
    signal_shield_lower(&shield);
}

void signals_reconsider(void)
{
    for (int number = 1; number < NSIG; number++)
        reconsider(number);
}

static void after_change(int number, struct sigaction *old, bool changed)
{
    int saved_errno = errno;
    if (old)
        as_the_program_left_it(number, old);
    if (changed && LOAD_ACQUIRE(process.published) && may_cover(number) && process_has_result())
        reconsider(number);
    errno = saved_errno;
}

EXPORT int sigaction(int number, const struct sigaction *restrict action,
                     struct sigaction *restrict old)
{
    int result = NEXT(sigaction)(number, action, old);
    if (result == 0)
        after_change(number, old, action != NULL);
    return result;
}

static sighandler_t set_handler(enum next_function next, int number, sighandler_t handler)
{
    struct sigaction old = {.sa_handler =
                                ((__typeof__(signal) *)next_address(next))(number, handler)};
    if (old.sa_handler != SIG_ERR)
        after_change(number, &old, true);
    return old.sa_handler;
}

#define DEFINE_SIGNAL(name)                                             \
    EXPORT sighandler_t name(int number, sighandler_t handler) __THROW; \
    sighandler_t name(int number, sighandler_t handler)                 \
    {                                                                   \
        return set_handler(NEXT_##name, number, handler);               \
    }

DEFINE_SIGNAL(signal)
DEFINE_SIGNAL(bsd_signal)
DEFINE_SIGNAL(ssignal)
DEFINE_SIGNAL(sysv_signal)
DEFINE_SIGNAL(__sysv_signal) /* what signal() means under -std=c11 */
DEFINE_SIGNAL(sigset)

/* A frame that does not fit would turn the signal into SIGSEGV. */
EXPORT int sigaltstack(const stack_t *restrict stack, stack_t *restrict old)
{
    int result = NEXT(sigaltstack)(stack, old);
    int saved_errno = errno;
    size_t frame_size = MAX(getauxval(AUXILIARY_FRAME_SIZE), USUAL_FRAME_SIZE);
    if (result == 0 && stack && !(stack->ss_flags & SS_DISABLE) &&
        stack->ss_size < 2 * frame_size + HANDLERS_ROOM &&
        !__atomic_exchange_n(&has_small_stack, true, __ATOMIC_RELAXED) && process_has_result())
        signals_reconsider();
    errno = saved_errno;
    return result;
}
