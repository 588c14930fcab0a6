/* What is known of a core PMU's codes, however the event was named. */
#pragma once

#include "events/catalog.h"

/* Marks Intel's top-down events, and makes them unavailable where the kernel has none. */
void core_check_topdown(struct catalog *catalog, struct named_event *event);

/* Drops the encodings of Arm's common events that a core does not implement: they would read 0. */
void core_check_implemented(struct catalog *catalog, struct named_event *event);
