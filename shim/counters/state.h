/*
 * How far a thread's counters have been read. It lies in the store, so that another thread or the
 * recorder can read on from there, also once the thread is dead.
 */
#pragma once

#include "base/common.h"
#include "counters/descriptor.h"
#include "counters/layout.h"

struct counter_state {
    int64_t wall_ticks; /* the two clocks, at the last switch that was seen */
    int64_t cpu_ns;
    int64_t cpu_origin_ns;  /* the scheduler's clock when perf's read 0, for it to stand in */
    uint64_t kernel_faults; /* getrusage()'s faults less ours, when it was last called */
    uint64_t arrays[];
};

struct counter_arrays {
    uint64_t *counted;          /* each slot's total so far */
    uint64_t *discarded;        /* the part of it that was the shim's own work, and is in no row */
    uint64_t *bases;            /* added to what the kernel gives, these make the totals */
    struct descriptor *leaders; /* of each group */
};

static inline size_t counter_state_size(const struct slot_layout *layout)
{
    return sizeof(struct counter_state) + 3 * layout->slot_count * sizeof(uint64_t) +
           layout->group_count * sizeof(struct descriptor);
}

static inline struct counter_arrays counter_state_arrays(struct counter_state *state,
                                                         const struct slot_layout *layout)
{
    uint64_t *arrays = state->arrays;
    size_t slots = layout->slot_count;
    return (struct counter_arrays){arrays, arrays + slots, arrays + 2 * slots,
                                   (struct descriptor *)(arrays + 3 * slots)};
}

/* Where counts go: what is new since `counted` is added to `row`, and `counted` catches up. */
struct tally {
    uint64_t *counted;
    uint64_t *row;
};

ALWAYS_INLINE void tally_add(struct tally tally, size_t slot, uint64_t count)
{
    uint64_t counted = tally.counted[slot] + count;
    uint64_t charged = tally.row[slot] + count;
    STORE(tally.counted[slot], counted);
    STORE(tally.row[slot], charged);
}

ALWAYS_INLINE void tally_advance(struct tally tally, size_t slot, uint64_t total)
{
    if ((int64_t)(total - tally.counted[slot]) > 0)
        tally_add(tally, slot, total - tally.counted[slot]);
}
