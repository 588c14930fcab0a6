/* The life of a measured thread. */
#pragma once

#include "base/pool.h"
#include "counters/counters.h"
#include "regions/tree.h"

enum { THREAD_NAME_SIZE = 16 };

/* What is kept of a thread until the process ends. */
struct thread_record {
    struct thread_record *older;
    struct thread *live; /* NULL once the thread has ended */
    struct tree_rows rows;
    const struct schedule *schedule;
    uint64_t index;
    pid_t tid;
    bool user_reads;
    bool without_root; /* markers before the constructor, or after the last thread's end */
    char name[THREAD_NAME_SIZE];
};

/* A marker's first test. Any larger value is the stack address of a marker that is under way. */
enum gate {
    GATE_UNSTARTED, /* also all of a thread's state in a forked child */
    GATE_FAST,      /* software events only */
    GATE_HARDWARE,
    GATE_SLOW, /* the CPU's own clock is not to be trusted */
    GATE_SHUT, /* the thread is not measured */
    GATE_ENDED,
};

/* The shim is at work in this thread, outside any marker. */
#define GATE_PAUSED UINTPTR_MAX

/* A running thread's state, which a later thread reuses. The fast path's fields come first. */
struct thread {
    uintptr_t gate;
    int64_t paused_ticks; /* spent on set-up and checkpoints; a region's clock leaves them out */
    int64_t next_errand;  /* the tick at which a marker next looks for something to do */
    struct tree tree;
    struct counters counters;
    uintptr_t open_gate;
    bool has_marked;
    int destructor_rounds;
    int64_t stepped_out_at; /* 0 unless the shim is at work in this thread */
    struct thread_record *record;
    struct frame_block *call_frames; /* for patched functions, or NULL */
    struct pool_link spare;
};

/* Never NULL. */
extern THREAD_LOCAL struct thread *thread_self __attribute__((visibility("hidden")));

ALWAYS_INLINE bool gate_is_open(uintptr_t gate)
{
    return gate - GATE_FAST <= GATE_SLOW - GATE_FAST;
}

/* Markers in a signal handler stay out until thread_leave_marker(). */
ALWAYS_INLINE void thread_enter_marker(struct thread *thread)
{
    thread->gate = (uintptr_t)__builtin_dwarf_cfa();
    SIGNAL_FENCE();
}

ALWAYS_INLINE void thread_leave_marker(struct thread *thread, uintptr_t gate)
{
    SIGNAL_FENCE();
    thread->gate = gate;
}

#define NEXT_INDEX UINT64_MAX
uint64_t thread_take_index(void);

/* Starts measuring the calling thread, unless that is done. Preserves errno. */
void thread_start(uint64_t index, bool may_load_libraries);
/* Ends the calling thread's row, and leaves it to thread_start() to begin another. */
void thread_stop(void);

/*
 * For a marker that found the gate not open, called from `frame`. Returns the thread if the marker
 * can go ahead after all. Preserves errno.
 */
struct thread *thread_admit(uintptr_t frame);

/* In a forked child: starts the process and the calling thread anew. */
void thread_restart_if_forked(void);
