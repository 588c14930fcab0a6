/* The rate of the CPU's clock stays true across a suspend, in which the kernel's stands still. */
#include "base/clock.h"

#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"

static int64_t suspended_ns;

/* Stands in for libc's. */
int clock_gettime(clockid_t clock, struct timespec *now) /* NOLINT(readability-inconsistent-*) */
{
    if (syscall(SYS_clock_gettime, clock, now) != 0)
        return -1;
    int64_t ns = now->tv_sec * NS_PER_SECOND + now->tv_nsec;
    ns -= clock == CLOCK_BOOTTIME ? 0 : suspended_ns;
    *now = (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    return 0;
}

static void suspend(void)
{
    int64_t start = clock_ns(CLOCK_MONOTONIC_RAW);
    usleep(50000);
    suspended_ns += clock_ns(CLOCK_MONOTONIC_RAW) - start;
}

int main(void)
{
    clock_start(true);
    usleep(20000);
    double awake = clock_ns_per_tick();
    for (int round = 0; round < 2; round++) {
        suspend();
        CHECK(fabs(clock_ns_per_tick() / awake - 1) < 0.005);
    }
    return 0;
}
