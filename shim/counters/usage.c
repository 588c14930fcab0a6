#include "counters/usage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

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

ssize_t usage_read_task_file(pid_t tid, const char *name, char *buffer, size_t size)
{
    char path_buffer[64];
    struct text path = TEXT_IN(path_buffer);
    text_add(&path, "/proc/self/task/");
    text_add_unsigned(&path, (uint64_t)tid);
    TEXT_ADD(&path, "/", name);
    return file_read_small(text_string(&path), buffer, size);
}

static bool add_status_line(const char *status, const char *key, uint64_t *sum)
{
    const char *line = strstr(status, key);
    if (line)
        *sum += strtoull(line + strlen(key), NULL, 10);
    return line != NULL;
}

/* Fields are numbered as in proc(5). The second is the name, which may hold anything. */
static bool add_stat_field(const char *stat, int number, uint64_t *sum)
{
    const char *field = strrchr(stat, ')');
    for (int i = 2; field && i < number; i++)
        field = strchr(field + 1, ' ');
    if (field)
        *sum += strtoull(field, NULL, 10);
    return field != NULL;
}

bool usage_of_thread(pid_t tid, char buffer[USAGE_BUFFER_SIZE], struct usage *usage)
{
    enum { MINOR_FAULTS = 10, MAJOR_FAULTS = 12 };
    *usage = (struct usage){0};
    return usage_read_task_file(tid, "status", buffer, USAGE_BUFFER_SIZE) > 0 &&
           add_status_line(buffer, "\nvoluntary_ctxt_switches:", &usage->switches) &&
           add_status_line(buffer, "\nnonvoluntary_ctxt_switches:", &usage->switches) &&
           usage_read_task_file(tid, "stat", buffer, USAGE_BUFFER_SIZE) > 0 &&
           add_stat_field(buffer, MINOR_FAULTS, &usage->faults) &&
           add_stat_field(buffer, MAJOR_FAULTS, &usage->faults);
}

int64_t usage_cpu_ns(pid_t tid)
{
    /* The kernel's MAKE_THREAD_CPUCLOCK(tid, CPUCLOCK_SCHED). */
    return clock_ns((clockid_t)(~(uint32_t)tid << 3 | 6));
}
