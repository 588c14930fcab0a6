/*
 * How many of a region's calls took how long. Each doubling of the time has 32 buckets, so a
 * bucket's middle is within 1.6% of its calls. Buckets come in blocks, as calls first need them.
 */
#pragma once

#include "regions/region.h"

enum {
    HISTOGRAM_BITS = 5, /* of a time, after its highest */
    HISTOGRAM_BLOCK_BUCKETS = 64,
    HISTOGRAM_BUCKETS = (64 - HISTOGRAM_BITS) << HISTOGRAM_BITS,
    HISTOGRAM_BLOCKS = (HISTOGRAM_BUCKETS + HISTOGRAM_BLOCK_BUCKETS - 1) / HISTOGRAM_BLOCK_BUCKETS,
};

/* With percentiles, one follows each region's slots. */
struct histogram {
    int64_t max_ticks;
    /*
     * The last call is in no bucket yet. A store whose address waits for the clock just read
     * would make a pair half as slow again.
     */
    int64_t last_ticks;
    uint64_t *blocks[HISTOGRAM_BLOCKS];
    uint8_t lacks_calls; /* there was no memory for some block */
};

enum { NO_CALL_YET = -1 };

/*
 * The max_ticks of such a region. Each call then seems its longest yet, and takes the branch that
 * is there for that, so regions without a histogram pay for no test.
 */
#define MAX_IS_IN_HISTOGRAM INT64_MIN

ALWAYS_INLINE size_t histogram_bucket(int64_t ticks)
{
    uint64_t time = (uint64_t)ticks & INT64_MAX;
    size_t shift = (size_t)(63 - __builtin_clzll(time | 1 << HISTOGRAM_BITS)) - HISTOGRAM_BITS;
    return (shift << HISTOGRAM_BITS) + (time >> shift);
}

static inline double histogram_middle_ticks(size_t bucket)
{
    size_t shift = bucket >> HISTOGRAM_BITS ? (bucket >> HISTOGRAM_BITS) - 1 : 0;
    uint64_t first = (bucket - (shift << HISTOGRAM_BITS)) << shift;
    return (double)first + (double)((UINT64_C(1) << shift) - 1) / 2;
}

/* Makes this the last call, in place of the one that was. */
ALWAYS_INLINE void histogram_set_last(struct histogram *histogram, int64_t ticks)
{
    STORE(histogram->last_ticks, ticks > 0 ? ticks : 0);
    if (unlikely(ticks > histogram->max_ticks))
        STORE(histogram->max_ticks, ticks);
}

/* Returns false, and changes nothing, if the call before needs a new block. */
ALWAYS_INLINE bool histogram_try_add(struct histogram *histogram, int64_t ticks)
{
    if (likely(histogram->last_ticks != NO_CALL_YET)) {
        size_t bucket = histogram_bucket(histogram->last_ticks);
        uint64_t *block = histogram->blocks[bucket / HISTOGRAM_BLOCK_BUCKETS];
        if (unlikely(!block))
            return false;
        bucket %= HISTOGRAM_BLOCK_BUCKETS;
        STORE(block[bucket], block[bucket] + 1);
    }
    histogram_set_last(histogram, ticks);
    return true;
}

struct tree;
/* These take the blocks that they need from the tree's arena. */
void histogram_add(struct tree *tree, struct histogram *histogram, int64_t ticks);
void histogram_add_all(struct tree *tree, struct histogram *sum, const struct histogram *part);
