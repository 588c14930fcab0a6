/* A tree of call paths, and the sums in its nodes. */
#pragma once

#include "base/hash_table.h"
#include "cli/profile/merged_process.h"
#include "cli/profile/spread.h"
#include "cli/read/notes.h"
#include "cli/read/rows.h"

/* Of a hardware event. */
struct coverage {
    double covered; /* coverage times weight */
    double weight;
};

/* One measure in one node. */
struct sum {
    amount total;
    amount self;
    struct coverage *coverage; /* NULL until a row has one */
    uint32_t rows : 30;
    bool scaled : 1;
    bool never_ran : 1; /* some row has a coverage of 0 */
    uint32_t self_rows : 30;
    bool partial : 1;    /* a report's CSV said so */
    bool has_unseen : 1; /* from a row that counts in none of the `rows` */
};

/* The fixed columns that describe a path's calls, and are no measures. */
enum { FIRST_CALL_COLUMN = COLUMN_MIN_NS, LAST_CALL_COLUMN = COLUMN_OVERHEAD_NS };
#define NODE_CALL_COLUMN(node, column) ((node)->call_columns[(column)-FIRST_CALL_COLUMN])

struct node {
    struct hash_link link;
    const char *path;
    const char *region;
    struct node *parent;
    struct node *first_child;
    struct node *next_sibling;
    uint32_t path_length;
    uint32_t depth;
    uint32_t order; /* in which the nodes were met */
    uint32_t rows;
    note_set notes;
    uint32_t sum_count;
    double threads;
    double call_columns[LAST_CALL_COLUMN - FIRST_CALL_COLUMN + 1];
    struct sum *sums;
    struct spread *spreads[LEVEL_COUNT]; /* NULL where a level does not apply */
};

/* Of one program, or of one of its threads, processes, ranks or runs. */
struct call_tree {
    struct hash_link link;
    const char *key;
    struct merged_process process; /* its first */
    long thread_index;             /* -1 for folded and unseen threads */
    long tid;
    const char *thread;
    size_t process_count;
    uint32_t last_process;
    struct node *root;
    struct hash_table nodes;
    size_t node_count;
};

/* What a file's rows have in common, and whose row this is. */
struct row_context {
    const size_t *measures; /* for each of the row's quantities */
    size_t measure_count;   /* of the profile */
    const struct csv_column *running_time;
    bool is_report;
    bool is_flat;
    bool has_level[LEVEL_COUNT];
    struct member members[LEVEL_COUNT];
    /* Samples are kept at this level, for so many measures from time_ns on. */
    enum level sampled_level;
    size_t sampled_measures;
};

/* NULL if the tree has no such path. */
struct node *call_tree_find(const struct call_tree *tree, const char *path, size_t length);
/* Finds a path's node, or adds it with the parents that it lacks. NULL if it is too deep. */
struct node *call_tree_node(struct arena *arena, struct call_tree *tree, const char *path,
                            size_t length);
/* The next node of a walk in which parents come first, or NULL. */
struct node *node_next(const struct node *node);

/* Whether it is the row for threads that have none of their own. */
bool row_is_unseen(const struct record *row);
void call_tree_add_row(struct arena *arena, struct node *node, const struct record *row,
                       const struct row_context *context);
/* After the last row. */
void call_tree_finish(struct arena *arena, struct call_tree *tree,
                      const struct row_context *context);
