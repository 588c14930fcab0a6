/* A path's percentiles, which are taken of all its rows' calls together and never averaged. */
#pragma once

#include "cli/profile/value.h"

/* Two percentiles that differ by less than this share may be a bucket's two sides. */
#define PERCENTILE_RESOLUTION 0.032

/* Returns NULL, or why the row is refused. */
const char *percentiles_add_row(struct arena *arena, struct node *node, const struct record *row);

/* NULL unless it has every call. */
const struct distribution *node_distribution(const struct node *node);
struct value node_percentile(const struct node *node, size_t measure, unsigned per_mille);

/* The same over the trees that have the path, such as a run's repeats. */
struct value trees_percentile(const struct profile *profile, const struct call_tree *const trees[],
                              size_t tree_count, const char *path, size_t measure);
