/* Reads a thread's counters from outside it, whether it runs or is dead. Async-signal-safe. */
#pragma once

#include "counters/state.h"
#include "counters/usage.h"

struct peek {
    int64_t now; /* the tick at which the totals hold */
    bool has_read_groups;
    bool is_stale; /* some total rests on a stale part of `usage` */
};

/*
 * Brings `counted` up to date in a private copy of the thread's state, whose leaders the caller has
 * given its own descriptors. `ended_at` is 0 for a thread that still runs.
 */
struct peek peek_counters(const struct slot_layout *layout, struct counter_state *copy,
                          const struct outside_usage *usage, int64_t ended_at, uint64_t scratch[]);
