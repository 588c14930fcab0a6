/* The measured process: what its threads share, from its start or from a fork. */
#pragma once

#include "base/pool.h"
#include "results/result_file.h"

/* All that a forked child must not inherit. It reads as zero there, whichever call forked. */
struct image {
    bool started;
    struct arena arena;
    struct thread_record *records; /* the newest first */
    struct pool spare_threads;
    uint64_t threads_created;
    uint64_t threads_alive;
    int64_t start_ns;
    int64_t checkpoint_due_ns; /* 0 before the first is planned */
    int64_t checkpoints_ns;    /* what they have cost so far */
    bool checkpoint_under_way;
    pid_t final_writer; /* the thread that is writing the final result; negated once it has */
    struct result_file file;
};

struct process {
    struct image *image;  /* NULL while the process is not measured */
    struct arena lasting; /* never released, and inherited by a forked child */
    const struct schedule *schedule;
    struct subject subject;
    bool published; /* the constructor has run, and there is a place for results */
    bool quiet;     /* another process speaks for this one */
};

extern struct process process __attribute__((visibility("hidden")));

/*
 * Reads the plan, if that has not been done, and returns whether the process is measured. A marker
 * may load no libraries; a later call that may, completes the plan.
 */
bool process_prepare(bool may_load_libraries);
bool process_is_preparing(void);
/*
 * From the constructor: joins a run, tells the user what is wrong, and writes the first .ini.
 * Before that it calls `start_more`, which returns whether it has problems too.
 */
void process_publish(char *const arguments[], bool (*start_more)(void));
/* Starts a result of its own if this is a forked child that has none. Returns whether it did. */
bool process_restart_if_forked(void);
/* False in a vfork() child, and in any other child that has not restarted. */
bool process_has_result(void);
