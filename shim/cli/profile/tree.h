/* A group's tree of paths, and the sums in its nodes. */
#pragma once

#include "cli/profile/profile.h"

/* Finds a path's node, or adds it with the parents that it lacks. NULL if it is too deep. */
struct node *tree_node(struct arena *arena, struct group *group, const char *path, size_t length);

/* What a file's rows have in common, and whose row this is. */
struct row_context {
    const size_t *measures; /* for each of the row's quantities */
    size_t measure_count;   /* of the profile */
    const struct column *running_time;
    bool has_level[LEVEL_COUNT];
    struct member members[LEVEL_COUNT];
    /* Samples are kept at this level, for so many measures from time_ns on. */
    enum level sampled_level;
    size_t sampled_measures;
};

void tree_add_row(struct arena *arena, struct node *node, const struct record *row,
                  const struct row_context *context);
/* After the last row. */
void tree_finish(struct arena *arena, struct group *group, const struct row_context *context);
