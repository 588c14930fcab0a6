/* A program's own use of signals. */
#include <alloca.h>
#include <regionstat.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#include "known_work.h"

static void handle(int number, void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    struct sigaction seen;
    REQUIRE(sigaction(number, &action, NULL) == 0);
    REQUIRE(sigaction(number, NULL, &seen) == 0 && seen.sa_handler == handler);
}

static void finds_defaults(void)
{
    struct sigaction action;
    stack_t stack;
    REQUIRE(sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    REQUIRE(sigaction(SIGTERM, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    REQUIRE(signal(SIGUSR1, SIG_IGN) == SIG_DFL && signal(SIGUSR1, SIG_DFL) == SIG_IGN);
    REQUIRE(sysv_signal(SIGUSR1, SIG_DFL) == SIG_DFL);
    REQUIRE(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
}

static void restore_and_raise(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void just_raise(int number)
{
    raise(number);
}

static void just_return(int number)
{
    (void)number;
}

static void restores(void)
{
    handle(SIGTERM, restore_and_raise, 0);
    raise(SIGTERM);
}

static void resets(void)
{
    handle(SIGTERM, just_raise, (int)SA_RESETHAND);
    raise(SIGTERM);
}

static void returns_from_abort(void)
{
    handle(SIGABRT, just_return, 0);
    abort();
}

static void outlives_abort(void)
{
    handle(SIGABRT, just_return, 0);
    raise(SIGABRT);
    for (int i = 0; i < 200; i++) {
        REGION_BEGIN("later");
        usleep(10000);
        REGION_END("later");
    }
    raise(SIGKILL);
}

static void suspends(void)
{
    sigset_t set;
    sigfillset(&set);
    sigprocmask(SIG_BLOCK, &set, NULL);
    raise(SIGTERM);
    sigemptyset(&set);
    sigsuspend(&set);
}

static volatile long handled;
static sigjmp_buf loop_top;

static void count(int number)
{
    (void)number;
    handled++;
}

static void counts_signals(void)
{
    handle(SIGTERM, count, 0);
    REQUIRE(write(STDOUT_FILENO, "\n", 1) == 1);
    while (!handled)
        usleep(1000);
    for (int i = 0; i < 20; i++)
        usleep(10000);
    printf("handled %ld\n", handled);
}

static void mark_in_handler(int number)
{
    (void)number;
    REGION_BEGIN("handler");
    handled++;
    REGION_END("handler");
}

static void jump_out(int number)
{
    (void)number;
    handled++;
    siglongjmp(loop_top, 1);
}

/* Prints how many pairs it began. */
static void interrupt_markers(void (*handler)(int))
{
    static volatile long pairs;
    handle(SIGALRM, handler, 0);
    if (sigsetjmp(loop_top, 1) == 0)
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (; handled < 1000; pairs++) {
        REGION_BEGIN("loop");
        REGION_END("loop");
    }
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", pairs);
    volatile char *deeper = alloca((size_t)handled);
    *deeper = 0;
    REGION_BEGIN("after");
    touch_pages(100);
    REGION_END("after");
}

static void marks_in_handler(void)
{
    interrupt_markers(mark_in_handler);
}

static void jumps_out_of_markers(void)
{
    interrupt_markers(jump_out);
}

int main(int argc, char *argv[])
{
    static const struct test_case cases[] = {
        {"finds_defaults", finds_defaults},
        {"restores", restores},
        {"resets", resets},
        {"returns_from_abort", returns_from_abort},
        {"outlives_abort", outlives_abort},
        {"counts_signals", counts_signals},
        {"suspends", suspends},
        {"marks_in_handler", marks_in_handler},
        {"jumps_out_of_markers", jumps_out_of_markers},
        {0},
    };
    warm_up();
    REGION_BEGIN("before");
    touch_pages(100);
    REGION_END("before");
    return run_case(cases, argv[argc - 1]);
}
