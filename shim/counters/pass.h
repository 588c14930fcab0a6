/* The plan of one pass of `run --exact`. */
#pragma once

#include "counters/packing.h"

/* A copy of the plan that has the event which all passes share; *common is its index. */
const struct plan *pass_add_common_event(struct arena *arena, const struct plan *plan,
                                         size_t *common);

/* A copy of the plan with a column for each raw event, but for those of other multiplex sets. */
const struct plan *pass_columns(struct arena *arena, const struct schedule *schedule);
