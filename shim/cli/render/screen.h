/* The terminal as a whole screen that is redrawn, and left as it was found. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <termios.h>

struct screen {
    size_t height;
    int signals; /* a signalfd */
    sigset_t mask_before;
    struct termios modes_before;
    bool reads_keys;
    int fatal_signal; /* that asked for the end, other than the user's Ctrl-C; or 0 */
};

enum screen_event { SCREEN_TIME_IS_UP, SCREEN_NEEDS_REDRAW, SCREEN_QUIT };

/* Takes over standard output, which must be a terminal. Returns 0 or an errno. */
int screen_open(struct screen *screen);
/* Shows as many lines of `text` as fit above the `status` line. */
void screen_draw(const struct screen *screen, const char *text, const char *status);
/* `deadline_ns` is by CLOCK_MONOTONIC. */
enum screen_event screen_wait(struct screen *screen, int64_t deadline_ns);
/* Does not return if a fatal signal came. */
void screen_close(struct screen *screen);
