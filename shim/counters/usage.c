#include "counters/usage.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/proc.h"
#include "base/system_call.h"

enum {
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME = 15,
    STAT_PROCESSOR = 39
};
enum { NS_PER_USER_TICK = 10000000 };

/* The kernel's MAKE_PROCESS_CPUCLOCK and MAKE_THREAD_CPUCLOCK, with CPUCLOCK_SCHED. */
enum cpu_clock { OF_PROCESS = 2, OF_THREAD = 6 };

pid_t usage_own_tid(void)
{
    pid_t tid = (pid_t)system_call(SYS_gettid);
    /* glibc keeps it too, though not in a child of a raw clone. */
    clockid_t clock;
    return tid < 0 && pthread_getcpuclockid(pthread_self(), &clock) == 0 ? ~(clock >> 3) : tid;
}

void usage_own_name(char name[THREAD_NAME_SIZE])
{
    system_call(SYS_prctl, PR_GET_NAME, name);
}

static struct usage read_rusage(int whose)
{
    struct rusage usage;
    if (system_call(SYS_getrusage, whose, &usage) != 0)
        return (struct usage){.cpu_ns = -1};
    int64_t cpu_us = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 +
                     usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    return (struct usage){.switches = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw),
                          .faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt),
                          .cpu_ns = cpu_us * 1000};
}

struct usage usage_of_self(void)
{
    return read_rusage(RUSAGE_THREAD);
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    if (system_call(SYS_clock_gettime, clock, &time) != 0)
        return -1;
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static int64_t read_cpu_clock(enum cpu_clock kind, pid_t id)
{
    return read_clock((clockid_t)(~(uint32_t)id << 3 | kind));
}

int64_t usage_own_cpu_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

struct usage usage_of_self_precisely(void)
{
    struct usage usage = usage_of_self();
    if (usage.cpu_ns >= 0)
        usage.cpu_ns = usage_own_cpu_ns();
    return usage;
}

static uint64_t faults_in(const char *stat)
{
    return (uint64_t)(proc_stat_number(stat, STAT_MINOR_FAULTS) +
                      proc_stat_number(stat, STAT_MAJOR_FAULTS));
}

struct usage usage_of_own_process(void)
{
    struct usage usage = read_rusage(RUSAGE_SELF);
    if (usage.cpu_ns >= 0)
        usage.cpu_ns = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    return usage;
}

struct usage usage_of_process(pid_t pid, pid_t proc_pid, char buffer[USAGE_BUFFER_SIZE])
{
    if (proc_read(proc_pid, "stat", buffer, USAGE_BUFFER_SIZE) <= 0)
        return (struct usage){.cpu_ns = -1};
    return (struct usage){.faults = faults_in(buffer), .cpu_ns = read_cpu_clock(OF_PROCESS, pid)};
}

static bool add_status_line(const char *status, const char *key, uint64_t *sum)
{
    const char *line = strstr(status, key);
    if (line)
        *sum += strtoull(line + strlen(key), NULL, 10);
    return line != NULL;
}

/* Only a thread's own process may read its clock. */
static int64_t precise_cpu_ns(pid_t pid, pid_t tid, char buffer[USAGE_BUFFER_SIZE])
{
    if (pid == PROC_SELF)
        return read_cpu_clock(OF_THREAD, tid);
    proc_read_thread(pid, tid, "schedstat", buffer, USAGE_BUFFER_SIZE);
    return strtoll(buffer, NULL, 10);
}

bool usage_of_thread(pid_t pid, pid_t tid, char buffer[USAGE_BUFFER_SIZE],
                     struct outside_usage *seen)
{
    struct outside_usage found = {.is_known = true};
    int64_t cpu_ns = precise_cpu_ns(pid, tid, buffer);
    proc_read_thread(pid, tid, "stat", buffer, USAGE_BUFFER_SIZE);
    const char *name = strchr(buffer, '(');
    const char *name_end = strrchr(buffer, ')');
    if (!name || name_end < name)
        return false;
    memcpy(found.name, name + 1, MIN((size_t)(name_end - name - 1), sizeof(found.name) - 1));
    found.usage.faults = faults_in(buffer);
    found.cpu_plus_one = (uint32_t)proc_stat_number(buffer, STAT_PROCESSOR) + 1;
    found.usage.cpu_ns = cpu_ns > 0
                             ? cpu_ns
                             : NS_PER_USER_TICK * (proc_stat_number(buffer, STAT_USER_TIME) +
                                                   proc_stat_number(buffer, STAT_SYSTEM_TIME));
    if (proc_read_thread(pid, tid, "status", buffer, USAGE_BUFFER_SIZE) <= 0 ||
        !add_status_line(buffer, "\nvoluntary_ctxt_switches:", &found.usage.switches) ||
        !add_status_line(buffer, "\nnonvoluntary_ctxt_switches:", &found.usage.switches))
        return false;
    char *ids = strstr(buffer, "\nNSpid:\t");
    if (ids)
        *strchrnul(ids + 1, '\n') = '\0';
    found.own_tid = ids ? (pid_t)strtol(strrchr(ids, '\t'), NULL, 10) : tid;
    *seen = found;
    return true;
}
