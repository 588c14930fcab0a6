/* How a config would be counted. */
#pragma once

#include "cli/render/grid.h"
#include "config/plan.h"
#include "events/cpu_model.h"

/* By trying the events here. Returns whether all that was asked for counts. */
bool multiplex_sets_print_tried(struct arena *arena, const struct terminal *terminal,
                                const struct plan *plan);
/* For another CPU, from the number of its counters. */
void multiplex_sets_print_estimated(struct catalog *catalog, const struct terminal *terminal,
                                    const struct plan *plan);
