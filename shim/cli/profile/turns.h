/* What to say where elapsed time is a lower bound, as threads may have taken turns in a region. */
#pragma once

#include "cli/profile/gate.h"

/* Names the region, of those that pass the filters, whose bounds lie furthest apart. */
void findings_about_turns(const struct profile *profile, const struct view_options *filter,
                          struct findings *findings);
/* NULL, or why the outcome of a gate depends on whether they did. */
const char *turns_doubt(const struct gate *gate, const struct comparison *comparison,
                        const struct pairing *pairing, const struct node *node,
                        struct column_ref column);
