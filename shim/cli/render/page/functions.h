/*
 * The sums by function that the page shows beside its call paths. A function's elapsed time and its
 * spread over threads do not follow from those of its paths, so the results are merged once more,
 * as for --flat, when the first function with several paths is met.
 */
#pragma once

#include "cli/profile/view.h"

/* Set `paths`, and leave the rest zeroed. */
struct function_sums {
    const struct profile *paths;
    bool was_merged;
    struct profile *flat; /* NULL if the results cannot be read again */
};

/* Those of a tree's shown functions that have several paths, as nodes of the flat profile. */
struct function_list {
    const struct call_tree *tree;
    const struct node **nodes;
    size_t count;
    bool is_missing; /* the results came from a pipe, or have changed since they were first read */
};

struct function_list function_sums_list(struct function_sums *sums, const struct view_tree *shown);
