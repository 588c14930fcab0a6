#include "cli/merge/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define FIRST_DRAW_SECONDS 0.5
#define REDRAW_SECONDS 0.1
#define FULL_BAR "##############################"

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

struct progress progress_start(bool wanted)
{
    return (struct progress){.enabled = wanted && isatty(STDERR_FILENO),
                             .next_draw = seconds_now() + FIRST_DRAW_SECONDS};
}

void progress_update(struct progress *progress, const char *what, size_t done, size_t total)
{
    if (!progress->enabled || seconds_now() < progress->next_draw)
        return;
    size_t width = sizeof(FULL_BAR) - 1;
    fprintf(stderr, "\r%s [%-*.*s] %zu/%zu\033[K", what, (int)width, (int)(width * done / total),
            FULL_BAR, done, total);
    progress->drawn = true;
    progress->next_draw = seconds_now() + REDRAW_SECONDS;
}

void progress_end(struct progress *progress)
{
    if (progress->drawn)
        fputs("\r\033[K", stderr);
}
