/* Finds out what this machine counts, by trying. */
#pragma once

#include "base/arena.h"
#include "counters/schedule.h"
#include "events/event.h"

/* Why this user can open no perf event at all, with the remedy; NULL if perf works. */
const char *probe_perf_refusal(struct arena *arena);

/* Why this user cannot count the event here, with the remedy; NULL if it counts. */
const char *probe_refusal(struct arena *arena, const struct raw_event *event);

/* The kinds of core, a bit each, that do not have an event which probe_refusal() has accepted. */
unsigned probe_lacking_core_types(const struct raw_event *event);

/*
 * Whether the kernel accepts these events as a group, and has the counters to run it now: beside
 * every other user of them or, if the group is pinned, beside those that are pinned too.
 */
bool probe_group_runs(const struct schedule_group *group);

bool probe_watchdog_is_on(void);
/* 0 if it is not known. */
long probe_highest_sample_rate(void);
const char *probe_kernel_mode_refusal(struct arena *arena);

/* Cycles in user mode, on the kind of core that `sibling` is for. */
struct event_encoding probe_cycles_beside(const struct event_encoding *sibling);

/* The leader that Intel's top-down metrics need, on the same PMU as `metric`. */
struct event_encoding probe_slots_for(const struct event_encoding *metric);
