/*
 * A marker that begins in one OpenMP construct and ends in a later one. It is no part of either, so
 * its row stands beside the first, and holds the constructs that follow.
 */
#pragma once

#include "regions/tree.h"

/* At a construct's end, with regions open in it. Returns false, and does nothing, if one is a call.
 */
bool spanning_end_construct(struct tree *tree, struct region *construct, int64_t now);

/* Whether to end the current construct at this begin, as the marker has outlived it before. */
static inline bool spanning_is_expected(const struct tree *tree, const struct name *name)
{
    return name && name->team_roles & NAME_SPANS && !name_is_open(name) &&
           region_has_role(tree->current, NAME_IS_OUTLIVED) && !tree->current->shadowed;
}

/* The region around the innermost constructs that outlast a marker's end; else the current one. */
const struct region *spanning_around_constructs(const struct tree *tree,
                                                const struct region *marker);
/* Opens the path from below `outer` to `inner` again under the current region, with no calls. */
void spanning_resume(struct tree *tree, const struct region *outer, const struct region *inner,
                     int64_t now);
