#include "counters/usage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc.h"
#include "counters/permission.h"

pid_t usage_own_tid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

struct usage usage_of_self(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    int64_t cpu_us = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 +
                     usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    return (struct usage){.switches = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw),
                          .faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt),
                          .cpu_ns = cpu_us * 1000};
}

void usage_own_name(char *name)
{
    syscall(SYS_prctl, PR_GET_NAME, name, 0L, 0L, 0L);
}

/* A filter of the program's own may kill for opening a file. */
static ssize_t read_thread_file(pid_t tid, const char *name, char *buffer, size_t size)
{
    return permission_has_new_filter() ? 0 : proc_read_own_thread(tid, name, buffer, size);
}

void usage_thread_name(pid_t tid, char *name, size_t size)
{
    read_thread_file(tid, "comm", name, size);
}

static bool add_status_line(const char *status, const char *key, uint64_t *sum)
{
    const char *line = strstr(status, key);
    if (line)
        *sum += strtoull(line + strlen(key), NULL, 10);
    return line != NULL;
}

bool usage_of_thread(pid_t tid, char buffer[USAGE_BUFFER_SIZE], struct usage *usage)
{
    enum { MINOR_FAULTS = 10, MAJOR_FAULTS = 12 };
    *usage = (struct usage){0};
    if (read_thread_file(tid, "stat", buffer, USAGE_BUFFER_SIZE) <= 0)
        return false;
    usage->faults =
        (uint64_t)(proc_stat_number(buffer, MINOR_FAULTS) + proc_stat_number(buffer, MAJOR_FAULTS));
    return read_thread_file(tid, "status", buffer, USAGE_BUFFER_SIZE) > 0 &&
           add_status_line(buffer, "\nvoluntary_ctxt_switches:", &usage->switches) &&
           add_status_line(buffer, "\nnonvoluntary_ctxt_switches:", &usage->switches);
}

int64_t usage_cpu_ns(pid_t tid)
{
    /* The kernel's MAKE_THREAD_CPUCLOCK(tid, CPUCLOCK_SCHED). */
    return clock_ns((clockid_t)(~(uint32_t)tid << 3 | 6));
}
