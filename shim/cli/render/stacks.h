/* A view's regions as stacks that each hold their own part, as flame-graph tools want them. */
#pragma once

#include "cli/profile/hot.h"

/* A region that a filter hides counts as its parent's own work, so that widths stay true. */
amount stacks_own_value(const struct profile *profile, const struct node *node, size_t measure,
                        const bool shown[]);

/* Whether stacks are of samples, which then end in functions. */
static inline bool stacks_are_of_samples(const struct view *view)
{
    return view->hot && !view->options->value;
}
