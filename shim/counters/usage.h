/* What the kernel accounts for every thread, with or without perf. Async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct usage {
    uint64_t switches;
    uint64_t faults; /* with those that the kernel took on the thread's behalf */
    int64_t cpu_ns;  /* negative if nothing could be read */
};

enum { THREAD_NAME_SIZE = 16, USAGE_BUFFER_SIZE = 32 << 10 };

/* A thread as seen from outside. A zeroed struct knows nothing. */
struct outside_usage {
    struct usage usage;
    bool is_known;
    bool is_stale; /* the thread is gone, and this is the last that was seen of it */
    bool are_switches_stale;
    uint32_t cpu_plus_one; /* where it last ran; 0 if that is not known */
    pid_t own_tid;         /* as the thread knows it, in whatever namespace */
    char name[THREAD_NAME_SIZE];
};

/* gettid(), which glibc has only from 2.30. */
pid_t usage_own_tid(void);
void usage_own_name(char name[THREAD_NAME_SIZE]);

/* One system call, whose time is as of the scheduler's last tick. */
struct usage usage_of_self(void);
struct usage usage_of_self_precisely(void);
/* Returns -1 if it cannot be read. */
int64_t usage_own_cpu_ns(void);
struct usage usage_of_own_process(void);
/* Without its switches. /proc may know it by another id. */
struct usage usage_of_process(pid_t pid, pid_t proc_pid, char buffer[USAGE_BUFFER_SIZE]);
/* Changes nothing unless it succeeds. */
bool usage_of_thread(pid_t pid, pid_t tid, char buffer[USAGE_BUFFER_SIZE],
                     struct outside_usage *seen);

static inline void usage_add(struct usage *sum, struct usage part, int sign)
{
    sum->switches += (uint64_t)sign * part.switches;
    sum->faults += (uint64_t)sign * part.faults;
    sum->cpu_ns += sign * part.cpu_ns;
}
