/* What is wrong with a plan or cannot be counted here, told once for a process tree. */
#pragma once

#include "counters/schedule.h"
#include "results/run.h"

/* Returns whether anything that was asked for will not be measured. */
bool problems_tell(const struct schedule *schedule, bool silently);

/*
 * Whether an ancestor or rank 0 speaks for this process, having the same problems and the same
 * directory. *environment becomes one in which descendants find the same of this process.
 */
bool problems_were_told(struct arena *arena, const struct schedule *schedule, const struct run *run,
                        char ***environment);
