#include "results/launch.h"

#include <stdlib.h>

#include "base/environment.h"

static long number(char *const environment[], const char *name)
{
    const char *value = environment_get(environment, name);
    return value ? strtol(value, NULL, 10) : -1;
}

struct launch launch_detect(struct arena *arena, char *const environment[])
{
    struct launch launch = {.rank = -1, .ranks = -1};
    launch.job_id = environment_get(environment, "SLURM_JOB_ID");
    if (!launch.job_id)
        return launch;
    launch.job_id = arena_strdup(arena, launch.job_id);
    launch.job_run = arena_printf(arena, "job%s", launch.job_id);
    const char *step = environment_get(environment, "SLURM_STEP_ID");
    if (step) {
        launch.launch_run = arena_printf(arena, "%s-step%s", launch.job_run, step);
        launch.rank = number(environment, "SLURM_PROCID");
        launch.ranks = number(environment, "SLURM_NTASKS");
    }
    return launch;
}
