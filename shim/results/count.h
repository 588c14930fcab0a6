/* An event's value in a row: its parts scaled and summed, or absent. Async-signal-safe. */
#pragma once

#include "results/snapshot.h"

struct count {
    bool present;
    note_set notes; /* why it is absent, where the row has to say */
    int64_t value;
    double coverage; /* the least of its parts'; negative if unknown */
};

#define COUNT_ABSENT ((struct count){.coverage = -1})

struct count count_exactly(uint64_t value);
void count_add(struct count *sum, struct count part, int32_t factor);
/* For one of the layout's columns. */
struct count count_event(const struct slot_layout *layout, size_t column,
                         const struct amounts *amounts);
