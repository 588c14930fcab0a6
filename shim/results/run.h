/* The run that a process belongs to, and how its descendants come to join it. */
#pragma once

#include "base/text.h"
#include "config/plan.h"
#include "results/launch.h"

/* What `regionstat run` tells the shim. */
#define ENV_INVOCATION "REGIONSTAT_INVOCATION"
#define ENV_PASS "REGIONSTAT_PASS"
#define ENV_REPEAT "REGIONSTAT_REPEAT"
#define ENV_REPEAT_OF "REGIONSTAT_REPEAT_OF"
/* What a measured process tells its descendants. */
#define ENV_PARENT_RUN "REGIONSTAT_PARENT_RUN"

struct run {
    const char *name;
    const char *origin;    /* the working directory in which the run started */
    const char *directory; /* absolute */
    const char *parent;    /* the run that started this one's launch, or NULL */
    struct launch launch;
    /* The values of the variables above, or NULL. */
    const char *invocation;
    const char *repeat;
    const char *repeat_of;
};

struct run run_find(struct arena *arena, const struct plan *plan, char *const environment[],
                    const char *program);

/* The environment in which descendants join this run, wherever they change directory to. */
char **run_pass_on(struct arena *arena, const struct run *run, char *const environment[]);

/* The environment with absolute paths to the config and the shim, for descendants elsewhere. */
char **run_anchor_paths(struct arena *arena, char **environment);

/* Adds a name as one path component that is not hidden. Async-signal-safe. */
void run_add_file_name(struct text *path, const char *name);
