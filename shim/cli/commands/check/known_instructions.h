/* Work for checking a counter against. No compiler promises an exact number of instructions. */
#pragma once

#include <stdint.h>

/* Retires `count` instructions, which is even and at least 2. */
static inline __attribute__((always_inline)) void run_known_instructions(uint64_t count)
{
    uint64_t rounds = count / 2;
#if defined(__x86_64__)
    __asm__ volatile("1: dec %0\n\tjnz 1b" : "+r"(rounds) : : "cc");
#elif defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1\n\tb.ne 1b" : "+r"(rounds) : : "cc");
#else
#error "regionstat runs on x86-64 and arm64"
#endif
}
