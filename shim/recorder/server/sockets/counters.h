/* The host's socket events, each opened once on every box and socket that has it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * What ran in a slice of time, by CPU. A passing thread began, ended or was paused in it. Such
 * threads get no more of a gain than their part of the slice, so that no short life shows more
 * power than its socket had.
 */
struct slice {
    double length_ns;
    double *weight;
    double *passing_weight; /* which is part of that */
    double *passing_ns;
};

/* Returns the event's index, or a negative errno. `name` is a raw_event's. */
int socket_counters_find(const char *name, bool may_open);
/* Whether sysfs gives it a scale, so that it has fractions. */
bool socket_counters_are_scaled(size_t event);

/* Ends a slice of time, and notes what each counter has gained in it. */
void socket_counters_read(void);
/* Sets, for each event, what a unit of weight on each CPU gets of that slice. */
void socket_counters_divide(const struct slice *slice);
double socket_counters_rate(size_t event, size_t cpu, bool is_passing);
/* The share of the time so far in which the event had its counters. */
double socket_counters_coverage(size_t event);
