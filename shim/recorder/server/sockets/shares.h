/* One process's part of the socket events: what each of its rows has been given so far. */
#pragma once

#include "recorder/server/look.h"
#include "recorder/server/sockets/counters.h"

/* A region that has had less time than this gets no value, as it lies within a reading or two. */
#define SHORTEST_SHARED_NS 20000000

struct shares {
    struct look look;
    /* The owner sets these before a look. */
    bool may_open;     /* the process may have counters opened for it */
    bool is_only_look; /* nothing is written, so a row that is still too short has its values */
    bool is_too_short; /* the whole run */
    double run_cpus;   /* for the result; negative if not known */
    double other_cpus;

    int64_t start_date_ns; /* of the process */
    int error;             /* why some column has no counters, as a negative errno, or 0 */
    struct shared_column *columns;
    size_t column_count;
    struct hash_table path_times;
    struct arena arena;
};

void shares_init(struct shares *shares);
void shares_release(struct shares *shares);

/* Adds a stay for each thread that has had time since the last call, as of the last look. */
void shares_weigh(struct shares *shares, struct slice *slice);
/* Gives each row its part, once the counters have been divided by everybody's weights. */
void shares_take(struct shares *shares);
