/* A result's CSV, or a report's, row by row and with its columns found by name. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "cli/read/amount.h"
#include "cli/read/extra_columns.h"
#include "config/result_columns.h"

/* A column, holding its cell of the current row. One that the file lacks is always empty. */
struct csv_column {
    const char *name; /* NULL if the file lacks it */
    enum { CELLS_UNUSED, CELLS_TEXT, CELLS_NUMBER, CELLS_MAYBE_NUMBER } type;
    double number;       /* NaN for an empty cell */
    amount large_number; /* see column_exact_number() */
    char *text;          /* without the ' that keeps a spreadsheet from running it */
    size_t length;
    size_t capacity;
    bool changed; /* the text is not that of the row before */
};

extern const struct csv_column absent_column;

/* Up to here, a double holds every whole number. */
#define EXACT_DOUBLE_LIMIT 0x1p53

static inline amount column_exact_number(const struct csv_column *column)
{
    return fabs(column->number) >= EXACT_DOUBLE_LIMIT ? column->large_number : column->number;
}

/* calls, time_ns, an event or a metric. Only time_ns and the events have `self`. */
struct quantity {
    const struct csv_column *total;
    const struct csv_column *self;
    const struct csv_column *coverage;
};

struct record {
    const struct csv_column *fields[RESULT_COLUMN_COUNT];
    const struct csv_column *extras[EXTRA_COLUMN_COUNT];
    struct quantity *quantities;
    size_t quantity_count;
    /* For a value of the program's that the file has no column for: 0, unless it may be another. */
    struct quantity unlisted_value;
    const struct csv_column **labels;
    size_t label_count;
    size_t number; /* 0 for the file's first row */
};

/* What the .ini says of the CSV. */
struct rows_promise {
    long count;    /* it has at least so many rows; negative if unknown */
    bool may_grow; /* rows are appended to it, so its last line may be half written */
};

/* Returns NULL to go on, or the cause for which the file is refused. */
typedef const char *record_visitor(void *context, const struct record *row);

/*
 * Visits every row, and returns NULL or what is wrong with the file; the caller must then forget
 * the rows that it has seen.
 */
const char *rows_read(struct arena *arena, const char *path, struct rows_promise promise,
                      record_visitor *visit, void *context);
