/* The host's CPUs: which of them share a counter, and how busy they are. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

/* How many the machine may ever have, which is the length of every array by CPU. */
size_t topology_cpu_count(void);
/* From a list such as "0-3,8", to an array by CPU. */
const bool *topology_parse_cpus(struct arena *arena, const char *list);
/*
 * The CPUs that a PMU's counter on `reader` stands for: its socket, die, L3 or core, whichever is
 * the widest to hold no other CPU of the PMU's cpumask.
 */
const bool *topology_served_by(size_t reader, const char *cpumask);

/* The time that all CPUs have worked since boot, by the scheduler's ticks; -1 if it is not known.
 */
int64_t topology_busy_ns(void);
