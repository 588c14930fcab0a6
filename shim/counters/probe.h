/* Finds out what this machine counts, by trying. */
#pragma once

#include "base/arena.h"
#include "events/event.h"

/* Why this user cannot count the event here, with the remedy; NULL if it counts. */
const char *probe_refusal(struct arena *arena, const struct basic_event *event);
