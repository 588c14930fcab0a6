/* One call path, and what its rows add up to. Read its numbers through value.h. */
#pragma once

#include "cli/profile/elapsed.h"
#include "cli/profile/spread.h"
#include "cli/read/notes.h"
#include "cli/read/rows.h"
#include "results/distribution.h"

/* One measure in one node. NaN until a row has a value. */
struct sum {
    double total;
    double self;
};

/* What few sums need, and so is kept apart. */
struct sum_detail {
    amount total_excess; /* what a double could not hold exactly */
    amount self_excess;
    double covered; /* coverage times weight */
    double weight;  /* 0 while every row had a coverage of 1 */
    bool total_is_partial;
    bool self_is_partial;
    bool scaled;
    bool never_ran; /* some row has a coverage of 0 */
};

/* A profile may have millions of nodes with one thread each, and those do without this. */
struct node_extra {
    struct sum_detail *details; /* for each sum, or NULL */
    struct distribution distribution;
    uint32_t rows_in_distribution;
    bool has_members; /* the rest is in use */
    uint32_t current_thread;
    double current_size; /* how many threads that stands for */
    double threads;
    double ranks;
    double idle_threads; /* among `threads`; only the root has any */
    double idle_ns;
    struct spread *spreads[LEVEL_COUNT]; /* NULL where a level does not apply */
    struct elapsed elapsed;
    double turns_ns; /* what the elapsed time lacks if the threads took turns in the region */
    struct interval_node *intervals; /* in order, if the profile keeps them */
};

/* The fixed columns that describe a path's calls, and are no measures. */
enum { FIRST_CALL_COLUMN = COLUMN_MIN_NS, LAST_CALL_COLUMN = COLUMN_OVERHEAD_NS };
#define NODE_CALL_COLUMN(node, column) ((node)->call_columns[(column)-FIRST_CALL_COLUMN])

struct node {
    const char *path;
    const char *region;
    struct node *parent;
    struct node *first_child;
    struct node *next_sibling;
    uint32_t depth : 31;
    bool is_borrowed : 1; /* a comparison added it, for a path of another tree */
    uint32_t order;       /* in which the nodes were met */
    uint32_t rows;
    note_set notes;
    uint32_t sum_count;
    uint32_t first_thread;
    double call_columns[LAST_CALL_COLUMN - FIRST_CALL_COLUMN + 1];
    struct sum *sums;
    struct node_extra *extra;
};

/* A node's sums in one interval. Its `parent` is that node. */
struct interval_node {
    struct node node;
    size_t place; /* in its tree's timeline */
    struct interval_node *next;
};

static inline struct interval_node *node_intervals(const struct node *node)
{
    return node->extra ? node->extra->intervals : NULL;
}

#define EACH_INTERVAL_OF(node, part) \
    for (const struct interval_node *(part) = node_intervals(node); (part); (part) = (part)->next)

/* The next node of a walk in which parents come first, or NULL. */
static inline struct node *node_next(const struct node *node)
{
    if (node->first_child)
        return node->first_child;
    while (node && !node->next_sibling)
        node = node->parent;
    return node ? node->next_sibling : NULL;
}

/* NULL if the level does not apply, or all rows are of one thread and no values are kept. */
static inline const struct spread *node_spread(const struct node *node, enum level level)
{
    return node->extra ? node->extra->spreads[level] : NULL;
}

/* All zero for a sum that has none. */
static inline const struct sum_detail *node_detail(const struct node *node, size_t measure)
{
    static const struct sum_detail none;
    return node->extra && node->extra->details ? &node->extra->details[measure] : &none;
}

/* Where a file's rows have each measure. */
struct row_layout {
    struct quantity *quantities; /* by measure; of absent columns where the file lacks it */
    size_t measure_count;
    size_t running_time; /* task-clock, or else time */
    bool is_report;
};

struct node_extra *node_make_extra(struct arena *arena, struct node *node);
/* A later file may bring measures that the earlier ones lacked. */
void node_widen(struct arena *arena, struct node *node, size_t measure_count);
/* Whether it is the row for threads that have none of their own. */
bool row_is_unseen(const struct record *row);
/* To the sums; node_members.h has the rest. */
void node_add_row(struct arena *arena, struct node *node, const struct record *row,
                  const struct row_layout *layout);
