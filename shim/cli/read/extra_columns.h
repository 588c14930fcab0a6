/* Columns that are no measures, and that only some CSVs have: most, only a report's. */
#pragma once

#include "config/percentiles.h"
#include "results/format.h"

enum extra_column {
    EXTRA_RANKS,
    EXTRA_IDLE_THREADS,
    EXTRA_IDLE_NS,
    EXTRA_START_NS,
    EXTRA_END_NS,
    EXTRA_REPEAT_OF,
    EXTRA_DEFINITIONS,
    EXTRA_HISTOGRAM,
    EXTRA_COLUMN_COUNT,
    FIRST_EXTRA_TEXT = EXTRA_REPEAT_OF
};

static const char *const extra_columns[EXTRA_COLUMN_COUNT] = {
    "ranks",     "threads.idle", "time_ns.idle",  RESULT_INTERVAL_START, RESULT_INTERVAL_END,
    "repeat_of", "definitions",  RESULT_HISTOGRAM};
