/* A record of its own, which holds first each of several lines and then their sum. */
#pragma once

#include "cli/read/rows.h"

struct record_sum {
    struct record record;
    struct arena *arena;
    struct summed_column *columns;
    bool is_unshared; /* some line had that note */
};

/* For the file that `line` is of. The record must not move after this. */
void record_sum_init(struct record_sum *sum, struct arena *arena, const struct record *line);
/* Whether the file's present line is of the same thread and path as the record. */
bool record_sum_goes_on(const struct record_sum *sum, const struct record *line);

/* These take the file's present line: its texts with a sum of nothing, and then its numbers. */
void record_sum_begin(struct record_sum *sum);
void record_sum_take_line(struct record_sum *sum);
/* Puts the sums into the record. A metric is then absent, as is a count that any line lacked. */
void record_sum_end(struct record_sum *sum);

/* For a field that is to be other than the file has it. */
void record_sum_set(struct record_sum *sum, enum result_column field, double number);
