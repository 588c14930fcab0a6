/* /tmp/perf-PID.map, in which a JIT names its code: lines of "START SIZE NAME", in hexadecimal. */
#pragma once

#include <stdio.h>
#include <time.h>

#include "recorder/server/sampling/code_object.h"

/* NULL if the process has none. A file from before `started` is another's that had the same pid. */
FILE *perf_map_open(pid_t proc_pid, struct process_user user, pid_t own_pid, time_t started);
/* Sorts the places, and names those that the file covers. Of two lines, the later one holds. */
void perf_map_name_places(struct arena *arena, FILE *map, struct code_place *places[],
                          size_t count);
