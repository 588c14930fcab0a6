/* Names on a CPU with several kinds of core, each of which has events and presets of its own. */
#pragma once

#include "events/catalog.h"

/* The kinds of core that an event counts on, a bit each. */
unsigned hybrid_core_types(const struct named_event *event);

/* What a name stands for on one kind of core alone. */
struct named_event hybrid_resolve_on(struct catalog *catalog, size_t core_type, const char *name);

/* Drops the other kinds' encodings. The event is unavailable if a part has no other. */
void hybrid_keep_core_type(struct catalog *catalog, size_t core_type, struct named_event *event);

/* The sum of a preset's definitions for each kind of core that has one. */
struct named_event hybrid_preset_resolve(struct catalog *catalog,
                                         const struct definition *definition);

/* "cpu_core/NAME/" */
const char *hybrid_name_on(struct catalog *catalog, size_t core_type, const char *name);

/* Adds a caveat if some kind of core does not count the event. */
void hybrid_check_coverage(struct catalog *catalog, struct named_event *event);
