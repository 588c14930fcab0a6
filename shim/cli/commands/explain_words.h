/* An encoding in words. Each returns NULL where it has nothing to say. */
#pragma once

#include "events/catalog.h"

const char *words_for_modes(const struct raw_event *event);
/* What the counter mask, invert, edge and any-thread bits of an x86 event make of it. */
const char *words_for_filter(struct catalog *catalog, const struct raw_event *event);
/* For an inverted hit event: that it is not misses, and which events are. */
const char *words_for_misses(struct catalog *catalog, const struct raw_event *event);
/* The same event as perf's -e takes it. */
const char *words_for_perf(struct catalog *catalog, const struct raw_event *event);
/* This CPU's other native names that encode alike; sets *about from the first, if it is NULL. */
const char *words_for_twins(struct catalog *catalog, const struct raw_event *event,
                            const char **about);
