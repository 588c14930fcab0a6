/* Where a run's results go. Async-signal-safe. Failures are negative errno values. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"

struct result_place {
    const char *directory;
    const char *stand_in;  /* for when that cannot be written */
    const char *meant_for; /* the run's own directory, if `directory` is its stand-in; or NULL */
};

/* Makes a directory and its parents, whoever else is doing the same. */
int directory_make(const char *path);

/* A user's stand-in for a run's directory, under `temporary` (NULL for /tmp). */
const char *directory_stand_in(struct arena *arena, const char *temporary, uid_t user,
                               const char *run_name);
int directory_make_stand_in(const char *path);

void directory_turn_to_stand_in(struct result_place *place);
/* Makes the directory. If that cannot be written, returns why, and turns to the stand-in if it can.
 */
int directory_settle(struct result_place *place);
void directory_say_unsettled(const struct result_place *place, int error);
