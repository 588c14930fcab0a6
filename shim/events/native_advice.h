/* What to tell someone whose name does not encode here. */
#pragma once

#include "events/native_events.h"

/* Only a name that works is worth suggesting. */
bool event_name_works(struct catalog *catalog, const char *name);
bool native_name_is_uncore(const struct native_name *name);

/* For an event that libpfm4 has here, with qualifiers that it refused for `error`. */
struct named_event native_qualifier_advice(struct catalog *catalog, const struct native_name *name,
                                           const struct libpfm_event *event, const char *error);
/* Returns false if no table has the event. `spelling` is offered a near name that works. */
bool native_event_advice(struct catalog *catalog, const struct native_name *name,
                         struct spelling *spelling, struct named_event *event);
