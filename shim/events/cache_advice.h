/* The name for a cache's event that is spelt another way. The nearest is often another cache's. */
#pragma once

#include "base/arena.h"

/* Returns NULL unless `name` is of the form of perf's generic cache events, as l1d-loads is. */
const char *cache_name_advice(struct arena *arena, const char *name);
