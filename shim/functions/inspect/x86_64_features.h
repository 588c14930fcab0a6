/* What the CPU and the kernel allow. A hypervisor traps cpuid, so glibc is asked where it can be.
 */
#pragma once

#if defined(__x86_64__)

#include <stdbool.h>

struct x86_64_features {
    bool xsave;
    bool xsavec;
    bool avx2;
};

#if __has_include(<sys/platform/x86.h>) /* from glibc 2.33 */

#include <sys/platform/x86.h>

static inline struct x86_64_features x86_64_features(void)
{
    return (struct x86_64_features){.xsave = CPU_FEATURE_PRESENT(OSXSAVE),
                                    .xsavec = CPU_FEATURE_PRESENT(XSAVEC),
                                    .avx2 = CPU_FEATURE_ACTIVE(AVX2)};
}

#else

#include <cpuid.h>

static inline struct x86_64_features x86_64_features(void)
{
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    if (!(c & bit_OSXSAVE))
        return (struct x86_64_features){0};
    __cpuid_count(0xd, 1, a, b, c, d);
    return (struct x86_64_features){.xsave = true, .xsavec = a & bit_XSAVEC};
}

#endif
#endif
