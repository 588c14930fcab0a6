/* What a process's (thread) rows say together: when each thread lived, and which were idle. */
#pragma once

#include "cli/profile/merged_process.h"

/* Times are NaN where the row has none. */
struct thread_life {
    struct merged_thread *thread;
    double start_ns; /* after the process's */
    double time_ns;
    double self_ns;
    double cpu_ns;
    double self_cpu_ns;
    uint32_t size; /* more than 1 for folded threads */
    bool was_open; /* it lived to the process's end */
    bool is_idle;
    bool is_unmarked; /* a busy helper outside any region, beside threads that are in some */
};

/* Sets each thread's place in time, and returns the process's life. `start_ns` is 0 if unknown. */
double thread_lives_place(const struct thread_life lives[], size_t count, int64_t start_ns);
/* Marks the threads that slept outside any region while others worked, and those that worked there.
 */
void thread_lives_classify(struct thread_life lives[], size_t count);
/* For a process whose beginning is cut off: counts starts from the first, and returns that one. */
int64_t thread_lives_skip_to_first(struct thread_life lives[], size_t count);
