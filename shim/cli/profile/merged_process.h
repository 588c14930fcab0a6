/* Whose rows a profile holds. */
#pragma once

#include "cli/profile/result.h"

/* In nanoseconds since the epoch. */
struct interval {
    int64_t start;
    int64_t end;
};

struct label {
    const char *column;
    const char *value;
};

/* A process as its rows name it. Numbers are -1 where the cell is empty. */
struct merged_process {
    const struct result *result;
    struct process_status *status; /* NULL if the .ini has no section for it */
    const struct call_tree *tree;  /* that has its rows; under --by thread, its last thread's */
    const char *run;
    const char *host;
    const char *program;
    long index; /* its process_index */
    long pid;
    long rank;
    struct label *labels;
    size_t label_count;
    const char *repeat_of;
    /* The first process of its rank, run and trial. A run's, and a trial's, stand together. */
    uint32_t first_of_rank;
    uint32_t first_of_run;
    uint32_t first_of_trial;
    uint8_t levels;           /* a bit for each level at which its rows count towards a spread */
    double life_ns;           /* that of its longest-lived thread */
    struct interval run_life; /* kept in a run's first process */
};

/* A thread, or a set of folded threads. */
struct merged_thread {
    uint32_t process;
    uint32_t thread_index;
    struct interval life;
    double concurrency; /* how many of the folded threads ran at a time; 0 for a single thread */
    bool is_guessed;    /* its life's length is known, but not its start */
};

#define NO_THREAD UINT32_MAX

/* The value in a column such as "label.size", or "". */
const char *process_label(const struct merged_process *process, const char *column);
