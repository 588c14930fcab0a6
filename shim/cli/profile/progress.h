/* A bar on stderr, drawn only on a terminal and only once the work has taken a while. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct progress {
    bool enabled;
    bool drawn;
    int64_t next_draw;
};

struct progress progress_start(bool wanted);
void progress_update(struct progress *progress, const char *what, size_t done, size_t total);
void progress_end(struct progress *progress);
