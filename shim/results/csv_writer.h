/* The one writer of a result's rows. Async-signal-safe. */
#pragma once

#include "config/result_columns.h"
#include "events/formula.h"
#include "results/count.h"
#include "results/result_info.h"

#define NO_NUMBER INT64_MIN

struct result_row {
    /* From COLUMN_THREAD_INDEX on. A path has its names escaped: see path_add_name(). */
    union {
        int64_t number;
        const char *text;
    } cells[COLUMN_NOTES];
    struct count *totals; /* one for each of the result's events */
    struct count *selfs;
    struct distribution distribution; /* empty without percentiles */
    note_set notes;
    uint32_t cpu_plus_one; /* for taps: where the thread last ran, or 0 */
    int64_t self_cpu_ns;   /* for taps; it is the self time unless a software event is counted */
    /* For taps: time that is not the row's, and that late readings of socket events mixed with it.
     */
    int64_t mixed_ns;
    int64_t self_mixed_ns;
};

/* Sees the rows of a walk over a store, before they are written. */
struct row_tap {
    struct row_tap *next;
    void (*begin)(struct row_tap *tap, const struct result_info *info);
    void (*take)(struct row_tap *tap, struct result_row *row);
    /* Where nothing is written: whether it can do without the rows of this thread, which has ended.
     */
    bool (*has_thread)(struct row_tap *tap, int64_t index, int64_t tid);
    void (*end)(struct row_tap *tap); /* not after a walk that failed */
};

struct csv_writer {
    struct text *out;
    const struct result_info *info;
    struct text prefix; /* the process's cells, and then those of the last row's thread */
    size_t process_length;
    int64_t spelt_numbers[COLUMN_REGION]; /* what the latter were made from */
    char spelt_thread[THREAD_NAME_SIZE];
    bool *has_coverage;
    const struct formula **formulas;
    double *variables;
    struct result_row row; /* for the caller to fill */
    int64_t row_count;
    struct row_tap *taps;
    bool only_taps; /* nothing is written */
};

void csv_write_header(struct text *out, const struct result_info *info);

/* For the rows of the first process in `info`. */
struct csv_writer csv_begin(struct arena *arena, struct text *out, const struct result_info *info,
                            size_t process_index);
/* Writes writer->row, with the metrics that follow from it. */
void csv_write_row(struct csv_writer *writer);

/* Adds "/name" to a path. It takes up to twice the name's length, and one. */
void path_add_name(struct text *path, const char *name);
