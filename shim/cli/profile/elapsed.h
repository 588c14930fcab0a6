/*
 * The wall time that a region took. Results give each thread's life and its time in the region, but
 * not when that time fell. So there are two bounds. The lower one, which is the elapsed time, has
 * the threads in the region together as far as their lives allow. The upper one has them take
 * turns. A launch takes as long as its slowest rank, and a trial's launches are placed as threads
 * are.
 */
#pragma once

#include "cli/profile/merged_process.h"

struct profile;

/* Memory that all nodes of a merge share. Set the arena, and leave the rest zeroed. */
struct elapsed_pool {
    struct arena *arena;
    struct time_spent *unused;
    struct stay *stays;
    size_t stay_capacity;
};

struct time_bounds {
    double lower;
    double upper;
};

/* One node's, while its rows are read. Starts zeroed. */
struct elapsed {
    struct time_spent *threads;      /* of the current rank */
    struct time_spent *runs;         /* of the current trial */
    struct time_bounds slowest_rank; /* of the current run */
    struct time_bounds total;
    bool is_estimate;
};

void elapsed_add_thread(struct elapsed_pool *pool, struct elapsed *elapsed, uint32_t thread,
                        struct time_bounds time);
/* Processes without a rank are ended as one. Returns the rank's own elapsed time. */
double elapsed_end_rank(struct elapsed_pool *pool, const struct profile *profile,
                        struct elapsed *elapsed);
void elapsed_end_run(struct elapsed_pool *pool, struct elapsed *elapsed, uint32_t first_process);
/* Returns the trial's own elapsed time. */
double elapsed_end_trial(struct elapsed_pool *pool, const struct profile *profile,
                         struct elapsed *elapsed);
