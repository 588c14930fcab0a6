/* Which runs go into which series and point of a scaling report. */
#pragma once

#include "cli/profile/scaling.h"

/* Fills in the series but for their paths and rows. Returns NULL, or why there is none. */
const char *scaling_find_series(struct scaling *scaling, const struct view_options *options,
                                struct findings *findings);
