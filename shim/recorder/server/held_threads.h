/* What the recorder keeps of one process's threads, so that their counts outlive them. */
#pragma once

#include "recorder/protocol.h"
#include "recorder/server/process_ids.h"
#include "results/finish.h"

struct held_threads {
    struct observer observer;
    struct store_view *store;
    const struct process_ids *ids;
    void *by_serial;
    struct held_thread *oldest;
    struct held_thread **end;
    struct held_thread **young; /* the link from which on switches are not counted yet */
    size_t count;
    size_t count_after_sweep;
};

void held_threads_init(struct held_threads *threads, struct store_view *store,
                       const struct process_ids *ids);
/* Returns whether it has taken the descriptors. */
bool held_threads_add(struct held_threads *threads, const struct message *message, const int fds[],
                      size_t fd_count);
/* Looks after the threads that have come of age. Returns when to call it again. */
int64_t held_threads_tend(struct held_threads *threads);
/* Lets go of the threads that have ended. */
void held_threads_sweep(struct held_threads *threads);
void held_threads_release(struct held_threads *threads);

/* How many threads have been added since the last call, besides each process's first. */
size_t held_threads_take_arrivals(void);
