/* What to tell someone who names an event or a group as LIKWID does. */
#pragma once

#include "events/catalog.h"

/* Each returns false, and leaves `event` alone, unless the name is of its kind. */
bool likwid_counter_advice(struct catalog *catalog, const char *name, struct named_event *event);
bool likwid_group_advice(struct catalog *catalog, const char *name, struct named_event *event);
