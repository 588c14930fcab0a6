/* Work that stays inside the function that it is written in, at about a nanosecond a round. */
#pragma once

#define SPIN(rounds)                                \
    for (long round = 0; round < (rounds); round++) \
    __asm__ volatile("" : "+r"(round))

#define OWN_FUNCTION __attribute__((noinline, used, aligned(64)))
