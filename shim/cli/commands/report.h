/* The report that `regionstat run` prints when the program has ended. */
#pragma once

#include <stdio.h>
#include <time.h>

/*
 * Prints the table for DIR/RUN with the runs that it launched, or for the repeats RUN.1, RUN.2, ...
 * Only the processes of this `invocation` count; without any, it prints nothing. Returns 0, or 1
 * after saying on stderr what could not be read. Runs that last changed before `since` are
 * passed over, so that the report does not slow down as a sweep goes on.
 */
int report_print_run(const char *run_directory, const char *invocation, time_t since, FILE *stream);
