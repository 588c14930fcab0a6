/* The regions of one tree of a view, interval by interval. */
#pragma once

#include "cli/profile/timeline.h"
#include "cli/profile/view.h"

struct interval_walk {
    const struct view_tree *shown;
    const struct interval_node **coming; /* for each of its nodes */
    const struct node **parts;           /* those of the present interval, parents first */
    size_t count;
    struct interval time;
};

struct interval_walk interval_walk_begin(struct arena *arena, const struct view_tree *shown);
/* Goes to the next interval in which some region has a value. False if there is none. */
bool interval_walk_next(struct interval_walk *walk);
