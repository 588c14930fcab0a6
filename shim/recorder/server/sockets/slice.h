/* The time between two readings of the socket events, and the threads that were there in it. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* One thread's time in a slice, or another recorder's load on one CPU. */
struct stay {
    size_t cpu;
    double from; /* these two from 0 to 1, as parts of the slice */
    double to;
    double weight;
};

/* What a counter has counted. */
struct gain {
    double pending; /* and no slice has had */
    bool is_coarse; /* it moves in steps, as RAPL does once a millisecond */
    double recent;  /* these two as slice_remember() keeps them */
    double recent_ns;
};

struct slice {
    double length_ns;
    double planned_ns;     /* how long it would be if the recorder were on time */
    double slack_ns;       /* by how much a thread's time may differ, as the look takes a while */
    int64_t start_date_ns; /* on the real-time clock */
    bool is_too_brief;     /* for a coarse counter, which then goes on at its recent rate */

    struct arena arena;
    struct stay *stays;
    size_t stay_count;
    struct stay_edge *edges; /* in order, once it has been divided */
};

void slice_clear(struct slice *slice);
/* Returns its index. It must have a length and a weight. */
size_t slice_add_stay(struct slice *slice, struct stay stay);
/*
 * Adds each stay's part of a counter's pending gain to `parts`. The gain is spread evenly over the
 * slice, and each moment's goes to the stays of that moment on the CPUs in `serves`, by their
 * weight for their length. So none shows more power than its socket had.
 */
void slice_divide(struct slice *slice, const bool serves[], struct gain *gain, double parts[]);
/* Adds to a sum that forgets what is older than about 10 ms. `ns` is the time that `added` took. */
void slice_remember(double *sum, double added, double ns);
