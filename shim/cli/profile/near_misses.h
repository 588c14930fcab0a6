/* What to say when a filter or a gate names a program or a region that the results lack. */
#pragma once

#include "cli/profile/view.h"

/* Why a view with these options is empty. */
const char *near_miss_of_filters(const struct profile *profile, const struct view_options *options);
/* "; the nearest is /solve/touch", or "" if no selected program has a region like the path's. */
const char *near_miss_of_path(const struct profile *profile, const struct view_options *options,
                              const char *path);
