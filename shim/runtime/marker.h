/* The two markers, which find a region by its name. */
#pragma once

#include "base/common.h"

EXPORT void region_begin(const char *name);
EXPORT void region_end(const char *name);

/* The same, by names that a program's own functions cannot stand in for. */
__attribute__((visibility("hidden"))) void marker_begin(const char *name);
__attribute__((visibility("hidden"))) void marker_end(const char *name);
