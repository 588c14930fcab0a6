/* Events that the running kernel describes under /sys. */
#pragma once

#include "events/catalog.h"

/* "pmu/term=value,.../" or "pmu/event/". */
struct named_event pmu_event_resolve(struct catalog *catalog, const char *name);
/* Gives each PMU's events as "pmu/event/", and returns their number. */
size_t pmu_event_names(struct catalog *catalog, const char ***names);
