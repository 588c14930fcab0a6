/* Reading a hardware counter from user space: all that differs between architectures. */
#pragma once

#include <stdint.h>

#include "base/common.h"

#if defined(__x86_64__)

#define PMU_USER_ACCESS_CONFIG1 0

/* `counter` is the mapped page's index, less 1. */
ALWAYS_INLINE uint64_t pmu_register_read(uint32_t counter)
{
    return __builtin_ia32_rdpmc((int)counter);
}

#elif defined(__aarch64__)

#define PMU_USER_ACCESS_CONFIG1 2

/* The register is part of the instruction, so each needs a case. */
#define PMU_CASE(counter, name)                          \
    case counter:                                        \
        __asm__ volatile("mrs %0, " name : "=r"(value)); \
        break;
#define PMU_EVENT_CASE(n) PMU_CASE(n, "pmevcntr" #n "_el0")
#define PMU_EVENT_CASES(a, b, c, d, e) \
    PMU_EVENT_CASE(a) PMU_EVENT_CASE(b) PMU_EVENT_CASE(c) PMU_EVENT_CASE(d) PMU_EVENT_CASE(e)

ALWAYS_INLINE uint64_t pmu_register_read(uint32_t counter)
{
    uint64_t value;
    switch (counter) {
        PMU_EVENT_CASES(0, 1, 2, 3, 4)
        PMU_EVENT_CASES(5, 6, 7, 8, 9)
        PMU_EVENT_CASES(10, 11, 12, 13, 14)
        PMU_EVENT_CASES(15, 16, 17, 18, 19)
        PMU_EVENT_CASES(20, 21, 22, 23, 24)
        PMU_EVENT_CASES(25, 26, 27, 28, 29)
        PMU_EVENT_CASE(30)
        PMU_CASE(31, "pmccntr_el0")
        PMU_CASE(32, "s3_3_c9_c4_0") /* PMICNTR_EL0, which older assemblers do not name */
    default:
        __builtin_unreachable(); /* the architecture has no more */
    }
    return value;
}

#else
#error "regionstat runs on x86-64 and arm64"
#endif
