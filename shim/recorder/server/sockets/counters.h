/* The host's socket events, each opened once on every box and socket that has it. */
#pragma once

#include "recorder/server/sockets/slice.h"

/* Returns the event's index, or a negative errno. `name` is a raw_event's. */
int socket_counters_find(const char *name, bool may_open);
/* Whether sysfs gives it a scale, so that it has fractions. */
bool socket_counters_are_scaled(size_t event);

/* Of the events that have been asked for. */
size_t socket_counters_count(void);

/* Notes what each counter has gained. */
void socket_counters_read(void);
/* Gives all that was noted since the last call to the slice's stays. */
void socket_counters_divide(struct slice *slice);
/* Until the slice is cleared. */
double socket_counters_part(size_t event, size_t stay);
/* The share of the time so far in which the event had its counters. */
double socket_counters_coverage(size_t event);
