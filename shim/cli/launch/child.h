/* Running the user's command so that the wrapper does not show. */
#pragma once

#include <stdbool.h>

/* Replaces this process, or exits with 126 or 127 as a shell would. */
_Noreturn void child_exec(char *const argv[], char *const environment[]);

struct child_ending {
    int status;       /* as waitpid() gives it */
    bool interrupted; /* a signal came that was meant to end the whole command */
};

/*
 * Passes signals on until the command has ended, and its results are in `directory`. The signals
 * stay blocked afterwards.
 */
struct child_ending child_run(char *const argv[], char *const environment[], const char *directory);

/* Exits with the same status, or dies of the same signal. */
_Noreturn void child_imitate(struct child_ending ending);
