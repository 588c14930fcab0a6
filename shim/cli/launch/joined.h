/* One process's rows from every pass, matched by thread and path. */
#pragma once

#include "base/hash_table.h"
#include "cli/read/notes.h"
#include "cli/read/rows.h"
#include "config/plan.h"

enum {
    JOINED_CALLS,
    JOINED_TIME,
    JOINED_SELF,
    JOINED_MIN,
    JOINED_MAX,
    JOINED_OVERHEAD,
    JOINED_TIMES
};

/* NaN where no pass has it. */
struct joined_count {
    amount total;
    amount self;
    double coverage;
};

/* Of a value that every pass has. */
struct bounds {
    amount least;
    amount most;
    size_t passes;
};

struct joined_row {
    struct hash_link link;
    size_t order; /* in which the rows were met */
    amount thread_index;
    amount tid;
    amount depth;
    const char *thread;
    const char *region;
    const char *path;
    amount times[JOINED_TIMES]; /* calls and times, from the first pass alone */
    struct joined_count *raw_events;
    note_set notes;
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
