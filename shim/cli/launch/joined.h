/* One process's rows from every pass, matched by thread and path. */
#pragma once

#include "base/hash_table.h"
#include "cli/read/notes.h"
#include "cli/read/rows.h"
#include "counters/schedule.h"
#include "results/csv_writer.h"

/* Of a value that every pass has. */
struct bounds {
    amount least;
    amount most;
    size_t passes;
};

struct joined_row {
    struct hash_link link;
    size_t order; /* in which the rows were met */
    /* Calls and times are the first pass's alone. The counts are one for each raw event. */
    struct result_row result;
    size_t passes; /* that have the row */
    size_t last_pass;
    struct bounds calls;
    struct bounds common;
};

/* Set the first four members, and leave the rest zeroed. */
struct joined {
    struct arena *arena;
    const struct plan *plan; /* with the common event among its raw_events */
    size_t common;
    size_t pass_count;
    struct joined_row **rows;
    size_t row_count;
    struct hash_table table;
};

/* Passes count from 0, and come in order. Returns NULL, or what is wrong with the file. */
const char *joined_add_pass(struct joined *joined, size_t pass, const char *csv,
                            long promised_rows);

/* Writes the rows by thread, with the schedule's events for columns. */
void joined_write_rows(struct joined *joined, const struct schedule *schedule,
                       struct csv_writer *writer);
