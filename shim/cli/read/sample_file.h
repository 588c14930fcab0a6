/* A result's file of samples, line by line and with its columns found by name. */
#pragma once

#include "base/arena.h"
#include "results/sample_format.h"

/* The texts last until the next line. An empty cell is "", and -1 as a number. */
struct sample_record {
    const char *texts[SAMPLE_COLUMNS];
    enum code_kind kind;
    long process_index;
    long thread_index;
    long line;
    long call_line;
    double samples;
    double period;
};

typedef void sample_visitor(void *context, const struct sample_record *record);

/*
 * Visits every line if the whole file is sound, and otherwise none: then it returns what is wrong.
 * A file that `may_grow` can end in half a line.
 */
const char *sample_file_read(struct arena *arena, const char *path, bool may_grow,
                             sample_visitor *visit, void *context);
