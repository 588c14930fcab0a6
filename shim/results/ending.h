/* How a process ended, as the .ini says it. Async-signal-safe. */
#pragma once

#include "store/records.h"

/* NULL for ENDING_NONE. */
const char *ending_spell(struct arena *arena, struct ending ending);
/* From a status as wait() gives it. */
struct ending ending_of_status(int status);

static inline bool endings_equal(struct ending one, struct ending other)
{
    return one.kind == other.kind && one.number == other.number;
}

/* Whether a signal that can be caught kills by default. */
bool signal_is_fatal(int number);
