/* Adds in a loop and in a handler that interrupts it, and prints what the sum has to be. */
#include <regionstat.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static volatile sig_atomic_t signals;

static void on_alarm(int number)
{
    (void)number;
    REGION_ADD("both", 1000);
    REGION_ADD("handled", 1);
    signals++;
}

int main(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    REGION_BEGIN("outer");
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    long rounds = 0;
    for (; signals < 500; rounds++) {
        REGION_BEGIN("inner");
        for (int i = 0; i < 10; i++)
            REGION_ADD("both", 1);
        REGION_END("inner");
    }
    signal(SIGALRM, SIG_IGN);
    REGION_END("outer");
    printf("%ld|%d\n", 10 * rounds + 1000L * signals, signals);
    return 0;
}
