/*
 * From a store and its counters to a result, for the process itself and for the recorder alike. It
 * stops no thread. Async-signal-safe, but for reading the description back in finish_describe().
 */
#pragma once

#include "results/result_source.h"
#include "results/unseen.h"
#include "store/view.h"

/* How the caller reads a thread that has counts which are not in its rows yet. */
struct observer {
    /* Also gives each leader a descriptor of the caller's own. `original` is not to be followed. */
    void (*observe_thread)(struct observer *observer, const struct thread_record *original,
                           const struct thread_record *copy, struct descriptor leaders[],
                           size_t leader_count, struct outside_usage *usage);
    struct usage (*observe_process)(struct observer *observer);
};

struct finish {
    struct result_source source;
    /* The caller sets these. */
    struct arena *arena;
    struct store_view *store;
    struct observer *observer;
    struct ending ending;  /* ENDING_NONE for a checkpoint */
    int64_t died_at;       /* in ticks; 0 while the process lives */
    pid_t proc_pid;        /* where /proc shows the process, or 0 */
    struct unseen *unseen; /* as last found, which stands in once the process is gone */
    struct row_tap *taps;  /* or NULL */

    struct store_header header; /* a copy */
    struct result_info info;
    struct process_info process;
    bool has_left;      /* the process has said when it ended, and `died_at` is that */
    const char *damage; /* why there are no rows, or NULL */
};

/*
 * Makes `source` ready. A process gives its own `description`; with NULL it is read from the store,
 * and `fallback` says what is known without it. Returns false if the process has no result yet, or
 * if memory runs out.
 */
bool finish_describe(struct finish *finish, const struct result_info *description,
                     const struct result_info *fallback);
/* After that: shows the rows to the taps, and writes nothing. Returns false if it could not. */
bool finish_look(struct finish *finish);
void finish_add_omission(struct finish *finish, const char *name, const char *reason);
