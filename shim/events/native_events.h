/* The CPU's own events, by the names in libpfm4's tables. */
#pragma once

#include "events/catalog.h"
#include "events/libpfm.h"

enum { MAX_QUALIFIERS = 24 };

/* "pmu::EVENT:MASK:c=1", taken apart. */
struct native_name {
    const char *canonical;
    const char *pmu;  /* or NULL */
    const char *bare; /* the canonical spelling without the PMU */
    const char *event;
    const char *qualifiers[MAX_QUALIFIERS]; /* unit masks and modifiers */
    size_t qualifier_count;
};

/* Returns false if libpfm4 could have no such name. */
bool native_name_parse(struct arena *arena, const char *typed, struct native_name *name);

/* Returns false if this CPU's tables do not have the event. */
bool native_event_resolve(struct catalog *catalog, const struct native_name *name,
                          struct named_event *event);

/* Gives each event of this CPU, or each of its unit masks if it has any. */
size_t native_event_names(struct catalog *catalog, const char ***names);

/* native_advice.c: what to tell someone whose name does not encode here. */

/* For an event that is here, with qualifiers that libpfm4 refused for `error`. */
struct named_event native_qualifier_advice(struct catalog *catalog, const struct native_name *name,
                                           const struct libpfm_event *event, const char *error);
/* Returns false if no table has the event, after offering this CPU's names to `spelling`. */
bool native_event_advice(struct catalog *catalog, const struct native_name *name,
                         struct spelling *spelling, struct named_event *event);
