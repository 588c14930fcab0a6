/*
 * The intervals that a program's processes have in common. Each process ends its own at whole
 * ticks, but may have merged or passed over some.
 */
#pragma once

#include "cli/profile/series_lines.h"

struct timeline {
    struct hash_link link;
    const char *program;
    int64_t tick_ns;
    struct interval *intervals; /* in order; there are gaps where none of its processes ran */
    int64_t *first_ticks;       /* of each */
    size_t count;

    struct hash_table spans; /* while it is made */
    struct span **span_list;
    size_t span_count;
};

/* Reads every series once. */
void timelines_make(struct profile *profile);
/* Has no intervals if the program had no line then. */
const struct timeline *timeline_of(struct profile *profile, const char *program);
/* The place of the interval that a line belongs to. There must be one. */
size_t timeline_place(const struct timeline *timeline, const struct series_line *line);
