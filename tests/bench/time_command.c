/*
 * time_command warm|cold RUNS [NAME=VALUE...] COMMAND...: prints the median wall time in ns.
 * The first perf event on an idle system waits milliseconds in the kernel, whichever tool opens
 * it. `warm` holds one open; `cold` waits for the kernel to go idle before each run.
 */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "bench.h"

enum { MOST_RUNS = 1000, UNTIL_IDLE_US = 1200000 };

static int by_value(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static double time_once(char **command)
{
    pid_t child;
    int status;
    double start = now_ns();
    if (posix_spawnp(&child, command[0], NULL, NULL, command, environ) != 0 ||
        waitpid(child, &status, 0) < 0 || status != 0)
        errx(1, "%s failed", command[0]);
    return now_ns() - start;
}

int main(int argc, char **argv)
{
    static double times[MOST_RUNS];
    size_t runs = argc > 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (runs < 1 || runs > MOST_RUNS)
        errx(2, "usage: time_command warm|cold RUNS [NAME=VALUE...] COMMAND...");
    char **command = argv + 3;
    while (command[1] && strchr(command[0], '='))
        putenv(*command++);

    int cold = strcmp(argv[1], "cold") == 0;
    if (!cold)
        open_counter(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, -1);
    for (size_t i = 0; i < runs; i++) {
        if (cold)
            usleep(UNTIL_IDLE_US);
        times[i] = time_once(command);
    }
    qsort(times, runs, sizeof times[0], by_value);
    printf("%f\n", times[runs / 2]);
    return 0;
}
