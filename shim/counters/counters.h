/*
 * One thread's open counters. They are not read at a region's two ends and subtracted: at each
 * marker, whatever is new is charged to the innermost region, so a marker that finds nothing new
 * has nothing to do.
 */
#pragma once

#include "base/arena.h"
#include "counters/hardware.h"
#include "counters/software.h"

struct counters {
    struct software software;
    struct hardware hardware;
    uint64_t *counted; /* as in struct counter_arrays */
    uint64_t *discarded;
};

/* `state` has counter_state_size() bytes. Returns false when memory runs out. */
bool counters_init(struct counters *counters, struct arena *arena, const struct schedule *schedule,
                   struct counter_state *state);
/* Starts counting the calling thread. What cannot be opened is marked in the rows as lost. */
void counters_open(struct counters *counters, const void *owner);
/* After the thread has disabled all its perf events. */
void counters_enable(struct counters *counters);
void counters_close(struct counters *counters);

ALWAYS_INLINE struct tally counters_into(const struct counters *counters, uint64_t row[])
{
    return (struct tally){counters->counted, row};
}

/* Whether a seccomp filter has kept the thread from reading what is still counting. */
bool counters_are_unread(const struct counters *counters);
