/* The columns that every result has, in order. Labels follow `run`; events and metrics come last.
 */
#pragma once

#include <stdint.h>

enum result_column {
    COLUMN_RUN,
    COLUMN_HOST,
    COLUMN_RANK,
    COLUMN_PID,
    COLUMN_PROCESS_INDEX,
    COLUMN_PROGRAM,
    COLUMN_THREAD_INDEX,
    COLUMN_TID,
    COLUMN_THREAD,
    COLUMN_THREADS,
    COLUMN_THREAD_START_NS,
    COLUMN_REGION,
    COLUMN_PATH,
    COLUMN_DEPTH,
    COLUMN_CALLS,
    COLUMN_TIME_NS,
    COLUMN_SELF_NS,
    COLUMN_MIN_NS,
    COLUMN_MAX_NS,
    COLUMN_OVERHEAD_NS,
    COLUMN_NOTES, /* after the metrics */
    RESULT_COLUMN_COUNT
};

enum column_unit { UNIT_TEXT, UNIT_NUMBER, UNIT_NS };

/* What becomes of a column when rows of the same path are merged. */
enum merge_rule { MERGE_KEY, MERGE_SUM, MERGE_MIN, MERGE_MAX, MERGE_UNION };

struct column_spec {
    char name[sizeof("thread_start_ns")];
    uint8_t unit;
    uint8_t merge_rule;
    uint8_t first_format; /* that has it */
};

extern const struct column_spec result_columns[RESULT_COLUMN_COUNT];

/* Where a name ends as E.self, E.coverage or a report's E.min and so on do, or NULL. */
const char *result_column_suffix(const char *name);
