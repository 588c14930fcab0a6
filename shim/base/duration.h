/* Lengths of time as people type them, in any locale: 100ms, 2.5 s, 10min. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False for anything else: a number other than 0 without a unit, or over a century. */
bool duration_parse(const char *text, int64_t *ns);
