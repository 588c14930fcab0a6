/* Results that went to $TMPDIR/regionstat-UID/<run>, as the run's directory could not be written.
 */
#pragma once

#include "results/result_info.h"

struct stand_in_result {
    const char *ini;
    struct result_info info;
};

/* $TMPDIR/regionstat-UID, or NULL unless that is a directory of this user's. */
const char *stand_in_root(struct arena *arena);
/* Those that were meant for the run's `directory`, which need not exist. Returns their number. */
size_t stand_in_find(struct arena *arena, const char *directory, struct stand_in_result **found);
/* Whether this is the empty .ini that a process leaves when its result does not fit. */
bool stand_in_was_needed(const char *ini);
/* Whether the file of the same name in the run's directory is an earlier trace of that process. */
bool stand_in_replaces(struct arena *arena, const struct stand_in_result *result, const char *ini);
