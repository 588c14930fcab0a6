/* Dates in UTC. gmtime_r() would take the time zone's lock, and may load its file. */
#pragma once

#include <stdint.h>

#include "base/text.h"

/* 2027-01-02T10:15:00.123456Z, from nanoseconds since the epoch. */
void timestamp_add(struct text *text, int64_t ns);
/* The reverse; 0 if the text is no time. Not for a signal handler. */
int64_t timestamp_parse(const char *text);
/* 20270102-101500 */
void timestamp_add_compact(struct text *text, int64_t ns);
