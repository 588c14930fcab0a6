/*
 * The wall time that a region took. Results give each thread's life and its time in the region, but
 * not when that time fell. So threads whose lives overlap count once, by the slowest, and those
 * that ran one after another add up: the elapsed time is that of the heaviest such chain of
 * threads. A launch takes as long as its slowest rank, and a trial's launches form chains as
 * threads do.
 */
#pragma once

#include "cli/profile/merged_process.h"

struct profile;

/* Memory that all nodes of a merge share. Set the arena, and leave the rest zeroed. */
struct elapsed_pool {
    struct arena *arena;
    struct time_spent *unused;
    struct chain_link *links;
    size_t link_capacity;
};

/* One node's, while its rows are read. Starts zeroed. */
struct elapsed {
    struct time_spent *threads; /* of the current rank */
    struct time_spent *runs;    /* of the current trial */
    double slowest_rank;        /* of the current run */
    double total;
    bool is_estimate;
};

void elapsed_add_thread(struct elapsed_pool *pool, struct elapsed *elapsed, uint32_t thread,
                        double time);
/* Processes without a rank are ended as one. Returns the rank's own elapsed time. */
double elapsed_end_rank(struct elapsed_pool *pool, const struct profile *profile,
                        struct elapsed *elapsed);
void elapsed_end_run(struct elapsed_pool *pool, struct elapsed *elapsed, uint32_t first_process);
/* Returns the trial's own elapsed time. */
double elapsed_end_trial(struct elapsed_pool *pool, const struct profile *profile,
                         struct elapsed *elapsed);
