/* From a result's rows to the profile's processes, threads and nodes. */
#pragma once

#include "cli/profile/node_members.h"

/* Set the profile, and leave the rest zeroed. */
struct merge {
    struct profile *profile;
    struct member_context members;
    struct arena lasting; /* as long as the merge */
    struct arena scratch; /* as long as a file */
    struct hash_table trees;
    struct hash_table ranks; /* of each run, with their first processes */

    struct result *result;
    struct row_layout layout;
    const struct csv_column *saved_elapsed;
    double *totals;
    size_t rows_added;
    bool is_in_process;
    bool has_mpi;
    bool has_late_value; /* that no .ini named, so that earlier files have not had their 0 */

    struct call_tree *tree;
    uint32_t first_thread; /* of the current process */
    uint32_t thread;
    uint32_t folded_sets;
    long thread_index;
    struct root_row *root_rows; /* of the current process; they are judged together */
    size_t root_row_count;
};

/* Forgets every row, and must come before the first. */
void merge_start_over(struct merge *merge);
/* A faulty file gets its refusal. False if the merge has to start over. */
bool merge_result(struct merge *merge, struct result *result);

/* The steps of that for one row. The node is NULL if the options leave the row out. */
const char *merge_find_node(struct merge *merge, const struct record *row, struct node **node);
void merge_add_row(struct merge *merge, struct node *node, const struct record *row);
/* The part of the last that an interval's node takes too. */
void merge_add_to_node(struct merge *merge, struct node *node, const struct record *row);

void merge_release(struct merge *merge);
