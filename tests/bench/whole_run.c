/*
 * whole_run [NAME=VALUE...] COMMAND...: waits for the command and for every orphan of it, such as
 * the recorder. Prints the CPU time of them all in ns, the command's peak memory, and the orphans'
 * largest.
 */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "bench.h"

static double in_ns(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: whole_run [NAME=VALUE...] COMMAND...");
    char **command = argv + 1;
    while (command[1] && strchr(command[0], '='))
        putenv(*command++);
    open_counter(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, -1); /* see time_command.c */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t first;
    if (posix_spawnp(&first, command[0], NULL, NULL, command, environ) != 0)
        errx(1, "cannot run %s", command[0]);
    double cpu_ns = 0;
    long peak_kb[2] = {0};
    int status;
    struct rusage usage;
    for (pid_t child; (child = wait4(-1, &status, 0, &usage)) > 0;) {
        if (status != 0)
            errx(1, "%s failed", command[0]);
        cpu_ns += in_ns(usage.ru_utime) + in_ns(usage.ru_stime);
        peak_kb[child != first] = MAX(peak_kb[child != first], usage.ru_maxrss);
    }
    printf("%f %ld %ld\n", cpu_ns, peak_kb[0] * 1024, peak_kb[1] * 1024);
    return 0;
}
