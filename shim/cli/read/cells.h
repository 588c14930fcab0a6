/* From a CSV's cells to records. Only the files that implement rows.h use this. */
#pragma once

#include "cli/read/name_index.h"
#include "cli/read/rows.h"

struct reader {
    struct arena *arena;
    record_visitor *visit;
    void *context;
    struct csv_column *columns;
    size_t column_count;
    struct name_index names;
    bool past_header;
    struct record row;
    size_t cells;        /* of this row, so far */
    size_t filled;       /* those that are not empty */
    bool repeats_header; /* as in files joined by cat */
    const char *error;
};

/* libcsv's callbacks, with the reader as their context. */
void cells_take(void *cell, size_t length, void *context);
void cells_end_line(int terminator, void *context);
/* A whole line that has no quotation mark, no CR and no padding. `end` is its LF. It is changed. */
void cells_take_plain_line(struct reader *reader, char *start, const char *end);
void cells_refuse_row(struct reader *reader, const char *cause);

/* Finds what each column is. Returns NULL, or why the file is refused. */
const char *header_take(struct reader *reader);
