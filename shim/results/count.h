/* An event's value in a row: its parts scaled and summed, or absent. Async-signal-safe. */
#pragma once

#include "regions/snapshot.h"

struct count {
    bool present;
    bool lost; /* absent because a counter could not be opened or was closed */
    int64_t value;
    double coverage; /* the least of its parts'; negative if unknown */
};

struct count count_event(const struct schedule *schedule, const struct plan_event *event,
                         const struct amounts *amounts);
