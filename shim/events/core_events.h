/* "cpu/TERMS/", "cpu_core/TERMS/" and the like, as perf takes them. */
#pragma once

#include "events/catalog.h"

/* "cpu" stands for every core PMU, whatever the kernel calls it. */
bool core_pmu_is_named(struct catalog *catalog, const char *pmu);

/* `name` is "PMU/TERMS/" in lower case. */
struct named_event core_event_resolve(struct catalog *catalog, const char *name, const char *pmu,
                                      const char *terms);
/* A name from the core PMUs' own lists, without "cpu/.../"; false if it is in none. */
bool core_alias_resolve(struct catalog *catalog, const char *name, struct named_event *event);
