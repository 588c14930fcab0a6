/* A run under a name that earlier results have: they are moved aside, so that the two never mix. */
#pragma once

#include "cli/launch/reruns.h"

/* False, after saying why, if the name cannot be had. */
bool taken_name_clear(const struct job *job);
/* For a rank, an invocation that also names its launch, by which its results are told from old
 * ones. */
const char *taken_name_invocation(struct arena *arena, const struct launch *launch,
                                  const char *own);
