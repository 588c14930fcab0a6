/* A result's column that is a sum of the host's socket events. */
#pragma once

#include "events/catalog.h"
#include "results/count.h"
#include "results/result_info.h"

struct shared_column {
    size_t index; /* among the result's events */
    bool is_whole_number;
    bool may_open;
    int error;
    size_t term_count;
    struct {
        size_t event;
        double factor;
    } terms[MAX_EVENT_PARTS];
};

bool event_is_shared(const struct event_info *event);
/* Finds its counters, or sets `error`. Set `index` first. */
void shared_column_bind(struct shared_column *column, const struct event_info *event,
                        bool may_open);
/* What a stay has had of the last slice. */
double shared_column_part(const struct shared_column *column, size_t stay);
struct count shared_column_count(const struct shared_column *column, double share);
