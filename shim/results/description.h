/* What a result's .ini says of the process, the machine and the plan. */
#pragma once

#include "counters/schedule.h"
#include "results/result_info.h"
#include "results/run.h"

/* The executable's path as it was started, or a script's. */
const char *description_program_path(void);

/* Leaves out the process's ids and times, which a forked child does not share, and the CPU. */
struct result_info description_make(struct arena *arena, const struct schedule *schedule,
                                    const struct run *run, char *const arguments[]);
/* The parts of that which follow from the run, and from the plan. */
void description_set_run(struct result_info *info, const struct run *run);
void description_set_columns(struct arena *arena, struct result_info *info,
                             const struct schedule *schedule);
/* Slow in a virtual machine, so it is for whoever writes the result. Async-signal-safe. */
const char *description_cpu(void);
