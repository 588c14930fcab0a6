/* Columns that are no measures, and that only some CSVs have: most, only a report's. */
#pragma once

#include "config/percentiles.h"
#include "results/format.h"

enum extra_column {
    EXTRA_RANKS,
    EXTRA_IDLE_THREADS,
    EXTRA_IDLE_NS,
    EXTRA_ELAPSED_UPPER,
    EXTRA_START_NS,
    EXTRA_END_NS,
    EXTRA_REPEAT_OF,
    EXTRA_DEFINITIONS,
    EXTRA_HISTOGRAM,
    EXTRA_COLUMN_COUNT,
    FIRST_EXTRA_TEXT = EXTRA_REPEAT_OF
};

static const char *const extra_columns[EXTRA_COLUMN_COUNT] = {
    [EXTRA_RANKS] = "ranks",
    [EXTRA_IDLE_THREADS] = "threads.idle",
    [EXTRA_IDLE_NS] = "time_ns.idle",
    [EXTRA_ELAPSED_UPPER] = "elapsed_ns.upper",
    [EXTRA_START_NS] = RESULT_INTERVAL_START,
    [EXTRA_END_NS] = RESULT_INTERVAL_END,
    [EXTRA_REPEAT_OF] = "repeat_of",
    [EXTRA_DEFINITIONS] = "definitions",
    [EXTRA_HISTOGRAM] = RESULT_HISTOGRAM,
};
