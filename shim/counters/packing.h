/* Divides hardware events into multiplex sets, whose events were seen to run together. */
#pragma once

#include "counters/schedule.h"

struct multiplex_set {
    size_t raw_events[MAX_GROUP_SIZE];
    uint8_t lacking_core_types[MAX_GROUP_SIZE]; /* for each, as in its place */
    size_t size;
    unsigned refusals; /* in a row; after a few, the set is taken to be full */
};

struct packing {
    struct multiplex_set *multiplex_sets;
    size_t multiplex_set_count;
    bool is_pinned; /* the sets were tried as pinned groups */
};

/* Stands in for trying, on a CPU that is not this one. */
struct packing_estimate {
    bool (*fits)(const void *context, const struct schedule_group *group);
    const void *context;
};

/*
 * Puts each hardware event in one set, with the parts of a formula together where they fit, or
 * sets its refusal in `places`. Every set also holds `common`, unless that is NO_RAW_EVENT.
 * The sets leave other profilers their counters, unless there is a `common`, as in `run --exact`,
 * or that leaves some event none. `estimate` is NULL for this machine.
 */
struct packing packing_find(struct arena *arena, const struct plan *plan,
                            struct schedule_place places[], size_t common,
                            const struct packing_estimate *estimate);

/* A set's group on one kind of core, which may be empty. Its slots are not yet set. */
struct schedule_group packing_group(const struct plan *plan,
                                    const struct multiplex_set *multiplex_set, size_t core_type,
                                    struct schedule_member members[MAX_GROUP_SIZE]);
