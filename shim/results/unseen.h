/*
 * What a process has used outside its measured threads: in threads that were started behind the
 * shim's back, as by a raw clone, or whose counters a sandbox forbade. Async-signal-safe.
 */
#pragma once

#include "results/csv_writer.h"

enum { MOST_UNSEEN_THREADS = 32 };

/* A zeroed struct has found nothing. */
struct unseen {
    struct outside_usage threads[MOST_UNSEEN_THREADS]; /* that were running */
    size_t thread_count;
    struct usage rest;
};

/* What a walk over the measured threads has found out. */
struct unseen_search {
    struct usage left;       /* the process's usage, less theirs */
    struct hash_table tids;  /* theirs */
    uint64_t measured_count; /* of threads */
    pid_t proc_pid;          /* under which to look for others, or 0 */
};

void unseen_find(struct unseen *unseen, struct unseen_search *search, struct arena *arena);
/* `notes` are for every row. */
void unseen_write(const struct unseen *unseen, struct csv_writer *writer,
                  const struct slot_layout *layout, note_set notes);
