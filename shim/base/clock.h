/* Wall time in ticks of the cheapest clock that the kernel trusts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/common.h"

#define NS_PER_SECOND INT64_C(1000000000)

/* Whether ticks come from clock_cpu_ticks(); if not, they are nanoseconds from the vDSO. */
extern bool clock_uses_cpu_ticks __attribute__((visibility("hidden")));

void clock_start(bool uses_cpu_ticks);
bool clock_kernel_trusts_cpu_ticks(void);
/* Returns -1 if there is no such clock. */
int64_t clock_ns(clockid_t clock);

/*
 * Measured from clock_start() to now, so there is no wait for a calibration, and any span since
 * then converts to within about one clock read. After a second it is settled, to some parts in
 * 10^8. Async-signal-safe.
 */
double clock_ns_per_tick(void);

ALWAYS_INLINE int64_t clock_cpu_ticks(void)
{
#if defined(__x86_64__)
    return (int64_t)__builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    int64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

/*
 * A CPU reads its clock and counters out of order, while earlier loads are still on their way. This
 * waits for them, so that their time is not given to whatever region comes next.
 */
ALWAYS_INLINE void clock_await_earlier_work(void)
{
#if defined(__x86_64__)
    __asm__ volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
    __asm__ volatile("isb" ::: "memory");
#endif
}

ALWAYS_INLINE int64_t clock_ticks(void)
{
    return likely(clock_uses_cpu_ticks) ? clock_cpu_ticks() : clock_ns(CLOCK_MONOTONIC_RAW);
}
