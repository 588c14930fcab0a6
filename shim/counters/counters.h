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
    uint64_t *counted;   /* each slot's total so far */
    uint64_t *discarded; /* the part of it that was the shim's own work, and is in no row */
};

/* Returns false when memory runs out. */
bool counters_init(struct counters *counters, struct arena *arena, const struct schedule *schedule);
/* Starts counting the calling thread. What cannot be opened is marked in the rows as lost. */
void counters_open(struct counters *counters);
/* After the thread has disabled all its perf events. */
void counters_enable(struct counters *counters);
void counters_close(struct counters *counters);

ALWAYS_INLINE struct tally counters_into(const struct counters *counters, uint64_t row[])
{
    return (struct tally){counters->counted, row};
}

/* Scratch space for counters_peek(). */
struct counters_peek {
    uint64_t *totals;
    uint64_t *unused_row;
    char *buffer;
};

/* From another thread: gives each slot's total as of the time that it returns. */
int64_t counters_peek(const struct counters *counters, pid_t tid, const struct counters_peek *peek);
