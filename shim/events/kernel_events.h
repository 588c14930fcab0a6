/* The names that mean the same on every machine, as perf spells them, and raw codes. */
#pragma once

#include "events/catalog.h"

/* Both return false if the name is not of their kind. */
bool kernel_event_resolve(struct catalog *catalog, const char *name, struct named_event *event);
bool raw_event_resolve(struct catalog *catalog, const char *name, struct named_event *event);

/* Gives the canonical names, and returns their number. */
size_t kernel_event_names(struct arena *arena, const char ***names);
