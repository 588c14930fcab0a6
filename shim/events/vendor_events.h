/* The CPU's own events, by the names in its vendor's list. */
#pragma once

#include "events/known_cpus.h"
#include "events/native_events.h"

/* Returns false unless the list of some kind of core has the name, with these modifiers. */
bool vendor_event_resolve(struct catalog *catalog, const struct native_name *name,
                          struct named_event *event);

/* Whether a CPU's list has the name, or the name before its modifiers. */
bool vendor_event_is_on(struct arena *arena, const struct known_cpu *cpu,
                        const struct native_name *name);

/* For a listed name with a modifier that it cannot take, says so. Otherwise NULL. */
const char *vendor_event_bad_modifier(struct catalog *catalog, const struct native_name *name);

/* Adds this CPU's names, in their canonical spelling, to `count` others and returns the sum. */
size_t vendor_event_names(struct catalog *catalog, const char ***names, size_t count);
