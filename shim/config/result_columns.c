#include "config/result_columns.h"

#include <string.h>

#include "base/spelling.h"

const struct column_spec result_columns[RESULT_COLUMN_COUNT] = {
    [COLUMN_RUN] = {"run", UNIT_TEXT, MERGE_KEY, 1},
    [COLUMN_HOST] = {"host", UNIT_TEXT, MERGE_KEY, 1},
    [COLUMN_RANK] = {"rank", UNIT_NUMBER, MERGE_KEY, 1},
    [COLUMN_PID] = {"pid", UNIT_NUMBER, MERGE_KEY, 1},
    [COLUMN_PROCESS_INDEX] = {"process_index", UNIT_NUMBER, MERGE_KEY, 2},
    [COLUMN_PROGRAM] = {"program", UNIT_TEXT, MERGE_KEY, 1},
    [COLUMN_THREAD_INDEX] = {"thread_index", UNIT_NUMBER, MERGE_KEY, 1},
    [COLUMN_TID] = {"tid", UNIT_NUMBER, MERGE_KEY, 1},
    [COLUMN_THREAD] = {"thread", UNIT_TEXT, MERGE_KEY, 1},
    [COLUMN_THREADS] = {"threads", UNIT_NUMBER, MERGE_SUM, 2},
    [COLUMN_THREAD_START_NS] = {"thread_start_ns", UNIT_NS, MERGE_KEY, 2},
    [COLUMN_REGION] = {"region", UNIT_TEXT, MERGE_KEY, 1},
    [COLUMN_PATH] = {"path", UNIT_TEXT, MERGE_KEY, 1},
    [COLUMN_DEPTH] = {"depth", UNIT_NUMBER, MERGE_KEY, 1},
    [COLUMN_CALLS] = {"calls", UNIT_NUMBER, MERGE_SUM, 1},
    [COLUMN_TIME_NS] = {"time_ns", UNIT_NS, MERGE_SUM, 1},
    [COLUMN_SELF_NS] = {"time_ns.self", UNIT_NS, MERGE_SUM, 1},
    [COLUMN_MIN_NS] = {"min_ns", UNIT_NS, MERGE_MIN, 1},
    [COLUMN_MAX_NS] = {"max_ns", UNIT_NS, MERGE_MAX, 1},
    [COLUMN_OVERHEAD_NS] = {"overhead_ns", UNIT_NS, MERGE_SUM, 1},
    [COLUMN_NOTES] = {"notes", UNIT_TEXT, MERGE_UNION, 1},
};

const char *result_column_suffix(const char *name)
{
    static const char suffixes[][10] = {".self", ".coverage", ".min", ".mean", ".max", ".max_at"};
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < COUNT_OF(suffixes); i++) {
        if (same_word(dot, suffixes[i]))
            return dot;
    }
    return NULL;
}
