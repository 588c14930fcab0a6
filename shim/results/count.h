/* An event's value in a row: its parts scaled and summed, or absent. Async-signal-safe. */
#pragma once

#include "results/snapshot.h"

struct count {
    bool present;
    note_set notes; /* why it is absent, where the row has to say */
    int64_t value;
    double added;    /* added values and scaled socket events, which need not be whole */
    double coverage; /* the least of its parts'; negative if unknown */
    /* Of an estimate: the time that it stands for, and the value before it was made a sum. */
    double span_ns;
    int64_t pooled;
};

#define COUNT_ABSENT ((struct count){.coverage = -1})

struct count count_exactly(uint64_t value);
/* NaN stands for an absent count. */
long double count_number(const struct count *count);
struct count count_of_number(long double number);
void count_add(struct count *sum, struct count part, int32_t factor);
/*
 * Scaled on its own, a row's total could come out below a part of it. This makes each scaled total
 * the sum of its parts. Jumps to the arena's escape when memory runs out.
 */
void count_add_up_estimates(const struct snapshot *snapshot);
/* For one of the layout's columns. */
struct count count_event(const struct slot_layout *layout, size_t column,
                         const struct amounts *amounts);
/* For all of them. Returns their notes. */
note_set count_events(const struct slot_layout *layout, const struct amounts *amounts,
                      struct count counts[]);
