/* A result's CSV, or a report's, row by row and with its columns found by name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "cli/read/amount.h"

enum field {
    FIELD_RUN,
    FIELD_HOST,
    FIELD_RANK,
    FIELD_PID,
    FIELD_PROGRAM,
    FIELD_THREAD_INDEX,
    FIELD_TID,
    FIELD_THREAD,
    FIELD_REGION,
    FIELD_PATH,
    FIELD_DEPTH,
    FIELD_MIN_NS,
    FIELD_MAX_NS,
    FIELD_OVERHEAD_NS,
    FIELD_NOTES,
    FIELD_THREADS, /* only in a report's CSV */
    FIELD_COUNT
};
extern const char *const field_names[FIELD_COUNT];

/* A column, holding its cell of the current row. One that the file lacks is always empty. */
struct column {
    const char *name; /* NULL if the file lacks it */
    enum { COLUMN_UNUSED, COLUMN_TEXT, COLUMN_NUMBER, COLUMN_MAYBE_NUMBER } type;
    amount number;
    char *text; /* without the ' that keeps a spreadsheet from running it */
    size_t length;
    size_t capacity;
    bool changed; /* the text is not that of the row before */
};

/* calls, time_ns, an event or a metric. Only time_ns and the events have `self`. */
struct quantity {
    const struct column *total;
    const struct column *self;
    const struct column *coverage;
};

struct record {
    const struct column *fields[FIELD_COUNT];
    struct quantity *quantities;
    size_t quantity_count;
    const struct column **labels;
    size_t label_count;
    size_t number; /* 0 for the file's first row */
};

/* Returns NULL to go on, or the cause for which the file is refused. */
typedef const char *record_visitor(void *context, const struct record *row);

/*
 * Visits every row, and returns NULL or what is wrong with the file; the caller must then forget
 * the rows that it has seen. `promised_rows` is the .ini's count, or -1.
 */
const char *rows_read(struct arena *arena, const char *path, long promised_rows,
                      record_visitor *visit, void *context);
