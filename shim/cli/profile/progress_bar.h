/* A bar on stderr, drawn only on a terminal and only once the work has taken a while. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct progress_bar {
    bool enabled;
    bool drawn;
    int64_t next_draw;
};

struct progress_bar progress_bar_start(bool wanted);
void progress_bar_update(struct progress_bar *progress, const char *what, size_t done,
                         size_t total);
void progress_bar_end(struct progress_bar *progress);
