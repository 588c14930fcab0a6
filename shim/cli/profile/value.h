/* The numbers that a profile's nodes stand for. */
#pragma once

#include "cli/profile/profile.h"

/* A measure's total, or its self value. */
struct column_ref {
    size_t measure;
    bool self;
};

struct value {
    amount number; /* NaN if absent */
    bool scaled;   /* an estimate: from part of the running time, or of elapsed time */
    bool partial;  /* a sum that lacks some rows; a metric is then absent */
};

/* Who entered a region, in the mean of the repeats. */
struct node_counts {
    double threads;
    double ranks;
    double idle_threads; /* among `threads`: they slept outside any region while others worked */
    double idle_ns;
};

struct range {
    double min;
    double mean;
    double max;
    struct member max_at;
    uint32_t count; /* of the members that have a value */
};

/* Takes a column's name, "elapsed", "time" or "p99" for those in _ns, or "self" for time_ns.self.
 */
bool column_ref_parse(const struct profile *profile, const char *name, struct column_ref *column);
/* "no column is named ...", with those that there are. */
const char *column_ref_error(const struct profile *profile, const char *name);
/* Whether a measure is worth a column: it is not just some text that a user added to a file. */
bool measure_is_known(const struct measure *measure);

/* A metric is computed from the node's sums. */
struct value node_value(const struct profile *profile, const struct node *node,
                        struct column_ref column);
/* The same without the time and the number of idle threads, which is what shares are taken of. */
struct value node_working_value(const struct profile *profile, const struct node *node,
                                struct column_ref column);
struct node_counts node_counts(const struct profile *profile, const struct node *node);
amount node_total(const struct profile *profile, const struct node *node, size_t measure);
/* The elapsed time if the threads took turns in the region as far as they can have. */
amount node_upper_elapsed(const struct profile *profile, const struct node *node);
/* From FIRST_CALL_COLUMN to LAST_CALL_COLUMN. */
amount node_call_column(const struct profile *profile, const struct node *node,
                        enum result_column column);
/* NaN if no row has one. */
double node_coverage(const struct profile *profile, const struct node *node, size_t measure);
struct range node_range(const struct profile *profile, const struct node *node, enum level level,
                        size_t measure);

/* "rank 3", "thread 2 of pid 4242", ... with no more than tells it from the tree's others. */
const char *member_name(const struct profile *profile, const struct call_tree *tree,
                        enum level level, struct member member);
