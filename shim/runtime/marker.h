/* The two markers, which find a region by its name. */
#pragma once

#include "base/common.h"

EXPORT void region_begin(const char *name);
EXPORT void region_end(const char *name);
