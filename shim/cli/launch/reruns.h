/* Running a command more than once: in passes for --exact, and in repeats. */
#pragma once

#include "cli/launch/child.h"
#include "results/run.h"

struct job {
    struct arena *arena;
    char *const *argv;
    char **environment;
    const struct plan *plan;
    struct run run;
    size_t passes;  /* 1 unless --exact needs more */
    size_t repeats; /* 0 without --repeat */
};

static inline bool job_is_rank(const struct job *job)
{
    return job->run.launch.rank >= 0 && job->run.launch.ranks != 1;
}

/* Returns false, after saying why, if the job would have to run again and cannot. */
bool reruns_are_possible(const struct job *job);

/* Stops early if a run is interrupted or ends unlike the first, and returns the last ending. */
struct child_ending reruns_run(const struct job *job);
