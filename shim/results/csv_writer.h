/* A result's rows. Async-signal-safe. */
#pragma once

#include "regions/snapshot.h"
#include "results/count.h"
#include "results/subject.h"

struct csv_thread {
    uint64_t index;
    pid_t tid;
    const char *name;
    note_set notes;    /* for every row */
    bool without_root; /* another tree has this thread's own row */
};

struct csv_writer {
    struct text *out;
    const struct subject *subject;
    struct text prefix; /* the cells that a thread's rows share */
    size_t process_prefix_length;
    const struct plan_event **events; /* for each of the plan's, the current tree's, or NULL */
    double *variables;
    uint64_t row_count;
};

/* Writes the header. Returns false when memory runs out. */
bool csv_begin(struct csv_writer *writer, struct arena *arena, struct text *out,
               const struct subject *subject);
void csv_add_thread(struct csv_writer *writer, const struct csv_thread *thread,
                    struct snapshot *snapshot);
