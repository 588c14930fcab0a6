/* Which of a profile's regions a report shows, and in what order. */
#pragma once

#include "cli/profile/findings.h"
#include "cli/profile/titles.h"
#include "cli/profile/value.h"

struct hot_options {
    bool is_wanted;         /* if the results have samples */
    bool is_alone;          /* --hot: they must have, and a table shows nothing else */
    bool leaves_out_others; /* than the chosen regions; otherwise their parents take them in */
    bool reads_lines;
    bool shows_lines;
    size_t top; /* these two of functions or lines */
    double min_percent;
};

/* A zeroed struct shows everything, longest elapsed time first. */
struct view_options {
    const char *sort;     /* a column, "name" or "order" */
    const char *value;    /* the column for spreads and folded stacks */
    bool draws_series;    /* in the terminal, where `value` may be a metric */
    const char *columns;  /* patterns, separated by commas, for the events and metrics to show */
    const char **regions; /* patterns for a name or a path */
    size_t region_count;
    const char **programs;
    size_t program_count;
    size_t depths;      /* one more than the greatest depth */
    size_t top;         /* regions in each tree */
    double min_percent; /* of the tree's total, in the column that is sorted by */
    bool self;
    struct hot_options hot;
    /* If set, it gives what nodes are sorted and filtered by, in place of their own values. */
    amount (*weigh)(const void *context, const struct call_tree *tree, const struct node *node,
                    struct column_ref column);
    const void *weigh_context;
};

struct view_tree {
    const struct call_tree *tree;
    const struct node **nodes; /* parents first */
    size_t count;
    size_t past_top; /* regions that only `top` kept out */
};

struct view {
    const struct profile *profile;
    const struct view_options *options;
    struct view_tree *trees;
    size_t tree_count;
    size_t *measures; /* calls, elapsed_ns, time_ns, the events, the metrics */
    size_t measure_count;
    bool has_percentiles; /* among those */
    size_t value_measure;
    const struct scaling *scaling; /* NULL without --scaling */
    const struct view *series;     /* whose profile keeps intervals: this, another or NULL */
    const struct hot *hot;         /* NULL unless samples were read */
    struct findings findings;      /* for the caller to add */
};

/* Sorts the profile's trees. Returns NULL, or what is wrong with the options. */
const char *view_build(struct view *view, struct profile *profile,
                       const struct view_options *options);

/* Which of the tree's nodes, by their order, the view shows. */
const bool *view_tree_shown(struct arena *arena, const struct view_tree *tree);
bool view_selects_region(const struct view_options *options, const struct node *node);
/* Whether --region chooses the node or one around it. NULL stands for an unknown region. */
bool view_selects_inside(const struct view_options *options, const struct node *node);
bool view_selects_program(const struct view_options *options, const char *program);
/* Why some selected process has no rows, or NULL: the whole is then more than the roots' sum. */
const char *view_lost_program(const struct profile *profile, const struct view_options *options);
