/* The report that `regionstat run` prints when the program has ended. */
#pragma once

#include <stdio.h>

/*
 * Prints the table for DIR/RUN with the runs that it launched, or for the repeats RUN.1, RUN.2, ...
 * Returns 0, or 1 after saying on stderr what could not be read.
 */
int report_print_run(const char *run_directory, FILE *stream);
