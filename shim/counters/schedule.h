/* Which counters a thread opens for a plan, in groups that were seen to run on this machine. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "config/plan.h"
#include "counters/layout.h"
#include "counters/sampler.h"

#define NO_RAW_EVENT SIZE_MAX

struct schedule_member {
    struct event_encoding encoding;
    size_t raw_event; /* in plan.raw_events; NO_RAW_EVENT for a leader that nobody asked for */
    size_t slot;
    bool counts_markers;   /* the markers' own work adds to it, and is to be subtracted */
    bool records_switches; /* for the recorder, as nothing else tells a killed thread's */
};

/* Events that the kernel runs all at once or not at all, and that one read() returns. */
struct schedule_group {
    struct schedule_member *members;
    size_t size;
    size_t first_slot;
    bool hardware;
    bool needs_read;      /* rdpmc would not give its counts */
    bool is_pinned;       /* it goes before other profilers' events, and is never multiplexed */
    size_t multiplex_set; /* hardware groups of different sets cannot run together */
};

/* Where one raw event's count is kept, or why it is not. */
struct schedule_place {
    const char *refusal; /* the cause and the remedy, or NULL if it is counted */
    struct {
        const struct schedule_group *group;
        size_t slot;
    } parts[MAX_CORE_TYPES];
    unsigned lacking_core_types; /* a bit for each kind of core on which the kernel refuses it */
    size_t part_count;           /* 0 for task-clock, page-faults and context-switches */
};

struct schedule {
    const struct plan *plan; /* for one pass, a plan whose columns are that pass's raw_events */
    struct schedule_place *places; /* one for each of plan.raw_events */
    /* Software groups come first, and the first is led by the user-mode fault counter. */
    struct schedule_group *groups;
    size_t group_count;
    size_t software_group_count;
    size_t slot_count;
    size_t multiplex_set_count; /* of the whole plan, also in the schedule of one pass */
    size_t pass;
    struct slot_layout layout;
    struct sampler sampler;
    bool counts_software;
    bool counts_faults;
    bool polled;              /* some software event gives no sign of change */
    const char *perf_refusal; /* why perf_event_open() fails for everything, or NULL */
};

/* For schedule_build(): count everything in one run, multiplexed if need be. */
enum { ALL_PASSES = 0 };

/*
 * Tries the plan's events on the calling thread. Calls no malloc(). A `pass` from 1 to
 * multiplex_set_count gives one run of `--exact`: that set's events, and one that all passes
 * share.
 */
const struct schedule *schedule_build(struct arena *arena, const struct plan *plan, size_t pass);

/* Why one of the plan's columns stays empty, or NULL if it is counted. */
const char *schedule_event_refusal(const struct schedule *schedule, const struct plan_event *event);

/* What the column leaves out, or NULL. */
const char *schedule_event_caveat(struct arena *arena, const struct schedule *schedule,
                                  const struct plan_event *event);

/* A default event that this machine cannot count gets no column. */
bool schedule_has_column(const struct schedule *schedule, const struct plan_event *event);
