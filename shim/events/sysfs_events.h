/* Events that the running kernel describes under /sys. */
#pragma once

#include "events/catalog.h"

/* "pmu/term=value,.../" or "pmu/event/". */
struct named_event pmu_event_resolve(struct catalog *catalog, const char *name);
/* Gives each per-thread PMU's events as "pmu/event/", and returns their number. */
size_t pmu_event_names(struct catalog *catalog, const char ***names);

/* The refusal of an event that belongs to a whole socket. */
struct named_event uncore_event(struct catalog *catalog, const char *name);
