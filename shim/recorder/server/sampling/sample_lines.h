/* The one writer of a process's lines in the file of samples. */
#pragma once

#include "recorder/server/sampling/sample_counts.h"
#include "results/side_file.h"

/* Set the first, and leave the rest zeroed. */
struct sample_lines {
    size_t process_index;
    struct arena arena;
    struct sample_line *items;
    size_t count;
    uint64_t samples;
};

void sample_lines_write_header(struct side_source *side, const struct result_info *info,
                               struct text *out);

/* `thread_index` is -1 for folded threads. */
void sample_lines_add(struct sample_lines *lines, int64_t thread_index, const char *thread,
                      const struct sample_counts *counts);
/* Looks up the source lines that are still missing. This uses the lines up. */
void sample_lines_write(struct sample_lines *lines, struct text *out);
