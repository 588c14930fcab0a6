/* Events and metrics that are defined by a formula over other names. */
#pragma once

#include "events/catalog.h"

/* The sum that a DEFINES_EVENT definition stands for. */
struct named_event derived_event_resolve(struct catalog *catalog, struct definition *definition);

/* A metric's formula over events alone, each in its canonical spelling. */
struct expanded_metric {
    const char *mistake; /* if not NULL, nothing else is set */
    const char *text;
    struct named_event *events; /* each once */
    size_t event_count;
};

struct expanded_metric metric_expand(struct catalog *catalog, struct definition *definition);

/* Gives the events and metrics of a set that this CPU has a definition of. */
size_t set_members(struct catalog *catalog, const struct definition *set, const char ***names);
