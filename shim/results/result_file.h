/*
 * A process image's two files: it claims a name that no other has, and replaces each file whole.
 * Async-signal-safe. Failures are negative errno values.
 */
#pragma once

#include <limits.h>

#include "results/held_file.h"
#include "results/ini_writer.h"

/* A zeroed struct has claimed no name. */
struct result_file {
    char stem[NAME_MAX + 1];
    bool claimed;
    bool in_stand_in; /* the run's own directory could not be written */
    bool superseded;  /* a final result has been started, so checkpoints give way */
    /* Then they are rewritten in place, and are whole only between writes. */
    bool is_held;
    struct held_file held_csv;
    struct held_file held_ini;
};

/* Writes the CSV's text and returns the number of rows, or a negative errno. */
typedef int64_t result_rows_writer(void *context, struct arena *scratch, struct text *out);

struct result_request {
    const struct subject *subject;
    struct result_state state;
    result_rows_writer *write_rows; /* NULL for the .ini alone */
    void *context;
    bool holds_files; /* keep them open afterwards */
    bool quiet;       /* an ancestor has said where results go instead */
};

/* If the run's directory will not take the files, says so and uses the temporary directory. */
int result_file_write(struct result_file *file, const struct result_request *request);
