#include "base/clock.h"

#include <string.h>
#include <sys/param.h>

#include "base/file.h"

struct instant {
    int64_t ticks;
    int64_t ns;
};

enum { SETTLED_NS = 1000000000, REMEASURE_NS = 1000000, LEAST_SUSPEND_NS = 100000 };

bool clock_uses_cpu_ticks;
static struct instant origin;
static int64_t suspended_at_origin_ns;
static uint64_t settled_ns_per_tick_48; /* scaled by 2^48; 0 until it is settled */

int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? now.tv_sec * NS_PER_SECOND + now.tv_nsec : -1;
}

bool clock_kernel_trusts_cpu_ticks(void)
{
#if defined(__x86_64__)
    /*
     * A TSC that the kernel found unstable leaves this list. For a second after boot, which is when
     * a small virtual machine starts its program, it is there as tsc-early.
     */
    char sources[256] = " ";
    file_read_small("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                    sources + 1, sizeof(sources) - 1);
    return strstr(sources, " tsc");
#else
    return true;
#endif
}

/* The tightest of a few tries, as an interrupt may fall between the two clocks. */
static struct instant read_both_clocks(void)
{
    struct instant best = {0};
    int64_t tightest = INT64_MAX;
    for (int try = 0; try < 3; try++) {
        int64_t before = clock_cpu_ticks();
        int64_t ns = clock_ns(CLOCK_MONOTONIC_RAW);
        int64_t width = clock_cpu_ticks() - before;
        if (width < tightest) {
            tightest = width;
            best = (struct instant){before + width / 2, ns};
        }
    }
    return best;
}

/* A preemption between the two clocks makes it too small, which passes for no suspend. */
static int64_t suspended_ns(void)
{
    int64_t since_boot = clock_ns(CLOCK_BOOTTIME);
    return since_boot - clock_ns(CLOCK_MONOTONIC);
}

void clock_start(bool uses_cpu_ticks)
{
    clock_uses_cpu_ticks = uses_cpu_ticks;
    STORE(settled_ns_per_tick_48, 0);
    int64_t one_try = suspended_ns();
    int64_t another = suspended_ns();
    suspended_at_origin_ns = MAX(one_try, another);
    origin = read_both_clocks();
}

double clock_ns_per_tick(void)
{
    if (!clock_uses_cpu_ticks)
        return 1;
    uint64_t settled = LOAD(settled_ns_per_tick_48);
    if (settled)
        return (double)settled * 0x1p-48;
    struct instant from = origin;
    struct instant now = read_both_clocks();
    /* The kernel's clock stands still in a suspend, while the CPU's runs on or starts anew. */
    bool was_suspended = suspended_ns() - suspended_at_origin_ns > LEAST_SUSPEND_NS;
    if (was_suspended) {
        from = read_both_clocks();
        do
            now = read_both_clocks();
        while (now.ns >= 0 && now.ns - from.ns < REMEASURE_NS);
    }
    if (now.ticks <= from.ticks || now.ns <= from.ns)
        return 1;
    double ns_per_tick = (double)(now.ns - from.ns) / (double)(now.ticks - from.ticks);
    if (was_suspended || now.ns - from.ns >= SETTLED_NS)
        STORE(settled_ns_per_tick_48, (uint64_t)(ns_per_tick * 0x1p48));
    return ns_per_tick;
}
