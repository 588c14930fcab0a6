/* What a node's rows give by thread, rank and repeat: their numbers, spreads and elapsed time. */
#pragma once

#include "cli/profile/profile.h"

/* What the nodes of one merge share. */
struct member_context {
    struct profile *profile;
    struct elapsed_pool pool;
    size_t kept_measures; /* from time_ns on; see merge_options.keep_member_values */
    bool holds_back;      /* the contributions, until they can be put in order of rank */
    struct held_part *held;
    size_t held_count;
};

/* One row's part. */
struct contribution {
    uint32_t thread;
    double threads; /* that it stands for; 0 for the unseen row */
    double ranks;   /* in a row of a report that names no rank */
    double idle_threads;
    double idle_ns;
    double shortest_ns; /* of the lives of folded threads, or NaN */
    double longest_ns;
    double upper_ns; /* in a row of a report, the upper bound of its elapsed time */
    double *totals;  /* by measure */
    size_t measure_count;
};

/* From now on the node keeps its threads apart. What it holds so far is its first thread's. */
void node_begin_members(struct member_context *context, struct node *node);
/* A thread's rows, a rank's and a repeat's must each come one after another, unless held back. */
void node_add_contribution(struct member_context *context, struct node *node,
                           const struct contribution *part);
/* After the last row. */
void members_add_held(struct member_context *context);
/* After that, and after the node's parent. */
void node_end_members(struct member_context *context, struct node *node);
/* The member at this level that a thread belongs to. */
struct member member_of_thread(const struct profile *profile, uint32_t thread, enum level level);
