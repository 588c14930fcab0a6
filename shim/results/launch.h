/* The batch job and the parallel launch that a process is part of, from its environment. */
#pragma once

#include "base/arena.h"

/* Strings are copies, or NULL where there is no such thing; numbers are then -1. */
struct launch {
    const char *job_id;
    const char *job_run; /* a run name for the batch job */
    /* A run name that goes before the parent's: the one that all ranks of a launch arrive at, and
     * no others, or that of a job which the parent was not in. */
    const char *launch_run;
    long rank;
    long ranks;
};

struct launch launch_detect(struct arena *arena, char *const environment[]);

/* The environment in which descendants can tell this job from one that they submit. */
char **launch_pass_on(struct arena *arena, const struct launch *launch, char **environment);
