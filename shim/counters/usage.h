/* What the kernel accounts for every thread, with or without perf. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct usage {
    uint64_t switches;
    uint64_t faults; /* with those that the kernel took on the thread's behalf */
    int64_t cpu_ns;  /* of the calling thread only, and as of the last tick */
};

enum { USAGE_BUFFER_SIZE = 32 << 10 };

/* gettid(), which glibc has only from 2.30. */
pid_t usage_own_tid(void);
/* Takes 16 bytes. */
void usage_own_name(char *name);
/* Leaves `name` empty if it cannot be read. */
void usage_thread_name(pid_t tid, char *name, size_t size);
struct usage usage_of_self(void);
bool usage_of_thread(pid_t tid, char buffer[USAGE_BUFFER_SIZE], struct usage *usage);
/* A `tid` of 0 is the calling thread. Returns -1 if the thread is gone. */
int64_t usage_cpu_ns(pid_t tid);
