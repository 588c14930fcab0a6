/* The measured process: what its threads share, from its start or from a fork. */
#pragma once

#include "base/pool.h"
#include "recorder/client/client.h"
#include "results/result_file.h"
#include "results/run.h"

/* All that a forked child must not inherit. It reads as zero there, whichever call forked. */
struct since_fork {
    bool started;
    pid_t pid;
    struct arena arena;
    struct store store; /* has no header if this process could not make one */
    struct recorder_client recorder;

    struct pool spare_threads;
    uint64_t threads_created;
    uint64_t threads_alive;
    uint64_t serials;

    uint64_t threads_ended;
    struct pool threads_to_fold;
    struct hash_table folds;
    bool is_folding;

    uint64_t sample_rings;
    struct pool threads_awaiting_recorder;
    bool has_unsampled_thread;

    pid_t final_writer; /* the thread that is writing the final result; negated once it has */
    bool has_asked;     /* the recorder has written a final result */
    struct result_file file;
};

struct process {
    struct since_fork *own; /* NULL while the process is not measured */
    struct arena lasting;   /* never released, and inherited by a forked child */
    /* Until libpfm4 can be loaded for a plan that needs it, the two are the same. */
    const struct schedule *schedule;
    const struct schedule *early_schedule;
    struct run run;
    struct result_place place;
    struct result_info description;
    bool has_connection;
    bool published; /* the constructor has run, and there is a description */
    /* Indexed by thread_record.user_reads; NULL until calibrated. */
    const struct marker_cost *costs[2];
};

extern struct process process __attribute__((visibility("hidden")));

/* Settles nothing: a library's constructor may yet change the settings, or enter a sandbox. */
bool process_may_patch_code(void);
/*
 * Reads the plan and joins the run, if that has not been done, and returns whether the process is
 * measured. A marker may load no libraries; a later call that may, completes the plan.
 */
bool process_prepare(bool may_load_libraries);
bool process_is_preparing(void);
/*
 * From the constructor: tells the user what is wrong, and describes the process in its store.
 * Before that it calls `start_more`, which returns whether it has problems too.
 */
void process_publish(char *const arguments[], bool (*start_more)(void));
/* Starts a result of its own if this is a forked child that has none. Returns whether it did. */
bool process_restart_if_forked(void);
/* False in a vfork() child, and in any other child that has not restarted. */
bool process_has_result(void);
