/* Samples summed by region and address, so that memory does not grow with the run. */
#pragma once

#include "recorder/server/sampling/code_object.h"
#include "recorder/server/sampling/region_paths.h"

struct sample_count {
    union {
        const struct region_path *path; /* NULL if it is not known */
        const uint64_t *row;            /* within a ring's reader, as a note has it */
    };
    struct code_place *place; /* NULL in an empty slot */
    uint64_t samples;
    uint64_t period; /* the events that they stand for */
};

/* A zeroed struct is an empty table. */
struct sample_counts {
    struct sample_count *slots;
    size_t slot_count;
    size_t count;
};

#define EACH_SAMPLE_COUNT(counts, item)                                       \
    for (const struct sample_count *(item) = (counts)->slots;                 \
         (item) && (item) < (counts)->slots + (counts)->slot_count; (item)++) \
        if ((item)->place)

void sample_counts_add(struct sample_counts *counts, struct sample_count added);
/* Under their own paths, or all under `path` unless that is NULL. */
void sample_counts_add_all(struct sample_counts *counts, const struct sample_counts *added,
                           const struct region_path *path);
void sample_counts_clear(struct sample_counts *counts);
