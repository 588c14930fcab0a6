/* The batch job and the parallel launch that a process is part of, from its environment. */
#pragma once

#include "base/arena.h"

/* Strings are NULL and numbers -1 where there is no such thing. None points into the environment.
 */
struct launch {
    const char *job_id;
    const char *job_run;    /* a run name for the batch job */
    const char *launch_run; /* a run name that all ranks of one launch arrive at, and no others */
    long rank;
    long ranks;
};

struct launch launch_detect(struct arena *arena, char *const environment[]);
