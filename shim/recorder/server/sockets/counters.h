/* The host's socket events, each opened once on every box and socket that has it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Returns the event's index, or a negative errno. `name` is a raw_event's. */
int socket_counters_find(const char *name, bool may_open);
/* Whether sysfs gives it a scale, so that it has fractions. */
bool socket_counters_are_scaled(size_t event);

/* Ends a slice of time, and notes what each counter has gained in it. */
void socket_counters_read(void);
/* Sets, for each event, what a unit of weight on each CPU gets of that slice. */
void socket_counters_divide(const double weight_by_cpu[]);
double socket_counters_rate(size_t event, size_t cpu);
/* The share of the time so far in which the event had its counters. */
double socket_counters_coverage(size_t event);
