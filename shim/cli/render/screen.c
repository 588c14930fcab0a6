#include "cli/render/screen.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"

/* The alternate screen, no cursor and no wrapping; and back. */
#define TAKE_OVER "\033[?1049h\033[?25l\033[?7l"
#define HAND_BACK "\033[?7h\033[?25h\033[?1049l"
#define HOME "\033[H"
#define CLEAR_LINE "\033[2K"

enum { DEFAULT_HEIGHT = 24 };

static void measure(struct screen *screen)
{
    struct winsize size;
    bool known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0;
    screen->height = known ? size.ws_row : DEFAULT_HEIGHT;
}

static void take_over(struct screen *screen)
{
    /* A job in the background would be stopped for touching the terminal's modes. */
    screen->reads_keys =
        tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &screen->modes_before) == 0;
    if (screen->reads_keys) {
        struct termios modes = screen->modes_before;
        modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        modes.c_cc[VMIN] = 1;
        modes.c_cc[VTIME] = 0;
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    fputs(TAKE_OVER, stdout);
    measure(screen);
}

static void hand_back(const struct screen *screen)
{
    fputs(HAND_BACK, stdout);
    (void)fflush(stdout);
    if (screen->reads_keys)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &screen->modes_before);
}

int screen_open(struct screen *screen)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH};
    sigset_t awaited;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&awaited, numbers[i]);
    *screen = (struct screen){.signals = signalfd(-1, &awaited, SFD_CLOEXEC)};
    if (screen->signals < 0)
        return errno;
    sigprocmask(SIG_BLOCK, &awaited, &screen->mask_before);
    /* A frame goes out in one write, so that it does not flicker. */
    static char frame[1 << 16];
    (void)setvbuf(stdout, frame, _IOFBF, sizeof(frame));
    take_over(screen);
    return 0;
}

void screen_draw(const struct screen *screen, const char *text, const char *status)
{
    fputs(HOME, stdout);
    for (size_t row = 1; row < screen->height; row++) {
        size_t length = strcspn(text, "\n");
        printf(CLEAR_LINE "%.*s\n", (int)length, text);
        text += length + (text[length] != '\0');
    }
    printf(CLEAR_LINE "%s", status);
    (void)fflush(stdout);
}

static enum screen_event take_signal(struct screen *screen)
{
    struct signalfd_siginfo received;
    if (read(screen->signals, &received, sizeof(received)) != sizeof(received))
        return SCREEN_QUIT;
    if (received.ssi_signo == SIGTSTP) {
        hand_back(screen);
        (void)raise(SIGSTOP);
        take_over(screen);
    } else if (received.ssi_signo == SIGWINCH) {
        measure(screen);
    } else {
        screen->fatal_signal = received.ssi_signo == SIGINT ? 0 : (int)received.ssi_signo;
        return SCREEN_QUIT;
    }
    return SCREEN_NEEDS_REDRAW;
}

enum screen_event screen_wait(struct screen *screen, int64_t deadline_ns)
{
    for (;;) {
        int64_t left = MAX(deadline_ns - clock_ns(CLOCK_MONOTONIC), 0);
        struct pollfd sources[] = {{screen->signals, POLLIN, 0},
                                   {screen->reads_keys ? STDIN_FILENO : -1, POLLIN, 0}};
        const struct timespec timeout = {left / NS_PER_SECOND, left % NS_PER_SECOND};
        if (ppoll(sources, COUNT_OF(sources), &timeout, NULL) <= 0)
            return SCREEN_TIME_IS_UP;
        if (sources[0].revents)
            return take_signal(screen);
        char key;
        if (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q')
            return SCREEN_QUIT;
    }
}

void screen_close(struct screen *screen)
{
    hand_back(screen);
    close(screen->signals);
    sigprocmask(SIG_SETMASK, &screen->mask_before, NULL);
    if (screen->fatal_signal)
        (void)raise(screen->fatal_signal);
}
