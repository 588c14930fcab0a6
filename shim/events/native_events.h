/* The CPU's own events, by the names in libpfm4's tables. */
#pragma once

#include "events/catalog.h"
#include "events/libpfm.h"

enum { MAX_QUALIFIERS = 24 };

/* "pmu::EVENT:MASK:c=1", taken apart. */
struct native_name {
    const char *canonical;
    const char *pmu;    /* or NULL */
    const char *bare;   /* the canonical spelling without the PMU */
    const char *dotted; /* the same as a vendor's list would have it: upper case, with dots */
    const char *event;
    const char *qualifiers[MAX_QUALIFIERS]; /* unit masks and modifiers */
    size_t qualifier_count;
};

/* Returns false if libpfm4 could have no such name. */
bool native_name_parse(struct arena *arena, const char *typed, struct native_name *name);

/* Returns false if this CPU's tables do not have the event. */
bool native_event_resolve(struct catalog *catalog, const struct native_name *name,
                          struct named_event *event);

/* What libpfm4 says that the name counts, if it gives the name this code; or NULL. */
const char *native_event_about(struct catalog *catalog, const struct native_name *name,
                               const struct event_encoding *encoding);

/* Gives the names in the vendor's list and in libpfm4's tables, sorted and each once. */
size_t native_event_names(struct catalog *catalog, const char ***names);
