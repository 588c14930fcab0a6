/* The kernel's tracepoints, as "subsystem:name". */
#pragma once

#include "events/catalog.h"

/* Returns false unless the name starts with a subsystem that is here, or is on most kernels. */
bool tracepoint_resolve(struct catalog *catalog, const char *name, struct named_event *event);
/* Why no tracepoint can be looked up, with the remedy; NULL if they can. */
const char *tracepoints_refusal(struct catalog *catalog);
/* Gives every name, unsorted, and returns their number. */
size_t tracepoint_names(struct catalog *catalog, const char ***names);
