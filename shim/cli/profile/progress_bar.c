#include "cli/profile/progress_bar.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

#define FIRST_DRAW_NS (NS_PER_SECOND / 2)
#define REDRAW_NS (NS_PER_SECOND / 10)
#define FULL_BAR "##############################"

struct progress_bar progress_bar_start(bool wanted)
{
    return (struct progress_bar){.enabled = wanted && isatty(STDERR_FILENO),
                                 .next_draw = clock_ns(CLOCK_MONOTONIC) + FIRST_DRAW_NS};
}

void progress_bar_update(struct progress_bar *progress, const char *what, size_t done, size_t total)
{
    if (!progress->enabled || clock_ns(CLOCK_MONOTONIC) < progress->next_draw)
        return;
    size_t width = sizeof(FULL_BAR) - 1;
    fprintf(stderr, "\r%s [%-*.*s] %zu/%zu\033[K", what, (int)width, (int)(width * done / total),
            FULL_BAR, done, total);
    progress->drawn = true;
    progress->next_draw = clock_ns(CLOCK_MONOTONIC) + REDRAW_NS;
}

void progress_bar_end(struct progress_bar *progress)
{
    if (progress->drawn)
        fputs("\r\033[K", stderr);
}
