/* Dates in UTC. gmtime_r() would take the time zone's lock, and may load its file. */
#pragma once

#include <stdint.h>

#include "base/text.h"

/* 2027-01-02T10:15:00.123456Z, from nanoseconds since the epoch. */
void timestamp_add(struct text *text, int64_t ns);
/* 20270102-101500 */
void timestamp_add_compact(struct text *text, int64_t ns);
