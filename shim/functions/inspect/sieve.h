/* A set that may hold more than was added to it: a quick test before a slow one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SIEVE_BITS = 13 };

/* A zeroed struct is empty. */
struct sieve {
    uint64_t words[(1 << SIEVE_BITS) / 64];
};

static inline uint32_t sieve_bit(uint64_t key)
{
    return (uint32_t)key * 0x9e3779b1U >> (32 - SIEVE_BITS);
}

static inline void sieve_add(struct sieve *sieve, uint64_t key)
{
    sieve->words[sieve_bit(key) / 64] |= UINT64_C(1) << sieve_bit(key) % 64;
}

static inline bool sieve_may_hold(const struct sieve *sieve, uint64_t key)
{
    return sieve->words[sieve_bit(key) / 64] >> sieve_bit(key) % 64 & 1;
}
