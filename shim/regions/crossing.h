/*
 * A region that another one's end cut short. If its own end comes before its next begin, the two
 * were crossed, and its totals are extended to there.
 */
#pragma once

#include "regions/tree.h"

struct crossing {
    uint64_t unclosed_calls;
    int64_t extra_ticks;
    struct value_sum *extra_values;

    /* The call that was cut short last. */
    uint64_t entry; /* its number, or 0 once its end has come */
    int64_t cut_at;
    int64_t min_ticks_before;
    struct value_sum *values_since; /* 0 less the thread's values at `cut_at` */

    uint64_t slots[]; /* the extra counts, then the thread's counts at `cut_at` */
};

/* Adds one if the region has none. Without memory, notes the region and returns NULL. */
struct crossing *crossing_of(struct tree *tree, struct region *region);
/* Before the current region is left without its end. */
void crossing_suspect(struct tree *tree, int64_t now);
/* At an end that matches nothing open. Returns whether it belongs to this region. */
bool crossing_confirm(struct tree *tree, struct region *region, int64_t now);
