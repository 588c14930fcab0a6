#include "base/clock.h"

#include <string.h>

#include "base/file.h"

struct instant {
    int64_t ticks;
    int64_t ns;
};

bool clock_uses_cpu_ticks;
static struct instant origin;

int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? now.tv_sec * NS_PER_SECOND + now.tv_nsec : -1;
}

bool clock_kernel_trusts_cpu_ticks(void)
{
#if defined(__x86_64__)
    /* A TSC that the kernel found unstable leaves this list, in which it is otherwise a word. */
    char sources[256] = " ";
    file_read_small("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                    sources + 1, sizeof(sources) - 1);
    const char *word = strstr(sources, " tsc");
    return word && (word[4] == ' ' || word[4] == '\0');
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

void clock_start(bool uses_cpu_ticks)
{
    clock_uses_cpu_ticks = uses_cpu_ticks;
    origin = read_both_clocks();
}

double clock_ns_per_tick(void)
{
    if (!clock_uses_cpu_ticks)
        return 1;
    struct instant now = read_both_clocks();
    if (now.ticks <= origin.ticks || now.ns <= origin.ns)
        return 1;
    return (double)(now.ns - origin.ns) / (double)(now.ticks - origin.ticks);
}
