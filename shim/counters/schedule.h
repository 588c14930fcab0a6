/* Which counters a thread opens for a plan, in groups that were seen to run on this machine. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "config/plan.h"

/* A row keeps its counts in an array of slots. These come first; each group's follow. */
enum {
    SLOT_OFF_CPU_NS, /* task-clock is wall time less this */
    SLOT_FAULTS,
    SLOT_SWITCHES,
    FIXED_SLOTS
};

enum { MAX_GROUP_SIZE = 32 };

struct schedule_member {
    const struct event_encoding *encoding;
    size_t basic; /* index into plan.basics; SIZE_MAX for a leader that nobody asked for */
};

/* Events that the kernel runs all at once or not at all, and that one read() returns. */
struct schedule_group {
    struct schedule_member members[MAX_GROUP_SIZE];
    size_t size;
    size_t first_slot; /* a slot for each member; a hardware group adds its two times */
    bool hardware;
    bool user_reads; /* rdpmc or mrs is allowed, and cheaper than read() */
    size_t pass;     /* under --exact, the pass that counts it, from 1 */
};

/* Where one basic event's count is kept, or why it is not. */
struct schedule_place {
    const char *refusal; /* the cause and the remedy, or NULL if it is counted */
    struct {
        size_t group;
        size_t slot;
    } parts[MAX_CORE_TYPES];
    size_t part_count; /* 0 for task-clock, page-faults and context-switches */
};

struct schedule {
    const struct plan *plan;
    struct schedule_place *places; /* one for each of plan.basics */
    struct schedule_group *groups; /* software groups come first */
    size_t group_count;
    size_t slot_count;
    size_t pass_count;        /* more than 1 if the hardware groups have to take turns */
    const char *perf_refusal; /* why perf_event_open() fails for everything, or NULL */
};

/* For schedule_build(): count everything in one run, multiplexed if need be. */
enum { ALL_PASSES = 0 };

/* Tries the plan's events on the calling thread. Calls no malloc(). */
const struct schedule *schedule_build(struct arena *arena, const struct plan *plan, size_t pass);

/* Why one of the plan's columns stays empty, or NULL if it is counted. */
const char *schedule_event_refusal(const struct schedule *schedule, const struct plan_event *event);
