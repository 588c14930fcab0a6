/* A view's regions as stacks that each hold their own part, as flame-graph tools want them. */
#pragma once

#include "cli/profile/view.h"

/* Which of the tree's nodes, by their order, the view shows. */
const bool *stacks_shown(struct arena *arena, const struct view_tree *tree);
/* A region that a filter hides counts as its parent's own work, so that widths stay true. */
amount stacks_own_value(const struct profile *profile, const struct node *node, size_t measure,
                        const bool shown[]);
