/* The life of a measured thread. */
#pragma once

#include "base/pool.h"
#include "counters/counters.h"
#include "store/records.h"

/* A marker's first test. Any larger value is the stack address of a marker that is under way. */
enum marker_state {
    MARKER_UNSTARTED,     /* also all of a thread's state in a forked child */
    MARKER_FAST,          /* software events only */
    MARKER_TWO_REGISTERS, /* the next with two events, as by default, and so with no loop */
    MARKER_REGISTERS,     /* one hardware group, read in user space */
    MARKER_HARDWARE,
    MARKER_SLOW, /* the CPU's own clock is not to be trusted */
    MARKER_OFF,  /* the thread is not measured */
    MARKER_ENDED,
};

/* The shim is at work in this thread, outside any marker. */
#define MARKER_PAUSED UINTPTR_MAX

/*
 * A running thread's private state, which a later thread reuses. A forked child finds it zero, and
 * so never follows it into its parent's store. The fast path's fields come first.
 */
struct thread {
    uintptr_t marker_state;
    int64_t paused_ticks; /* as in its record */
    struct tree tree;
    struct counters counters;
    uintptr_t ready_state; /* the marker_state between markers */
    bool has_marked;
    int destructor_rounds;
    struct thread_record *record; /* in a spare, one that can be used again, or NULL */
    struct arena arena;           /* for its tree, in the store */
    struct arena_mark arena_at_start;
    struct frame_block *call_frames;   /* for patched functions, or NULL */
    struct pushed_names *pushed_names; /* for other tools' markers, or NULL */
    struct sample_ring samples;
    struct pool_link spare;
};

/* Never NULL. */
extern THREAD_LOCAL struct thread *thread_self __attribute__((visibility("hidden")));

ALWAYS_INLINE bool marker_is_ready(uintptr_t state)
{
    return state - MARKER_FAST <= MARKER_SLOW - MARKER_FAST;
}

/* Markers in a signal handler stay out until thread_leave_marker(). */
ALWAYS_INLINE void thread_enter_marker(struct thread *thread)
{
    thread->marker_state = (uintptr_t)__builtin_dwarf_cfa();
    SIGNAL_FENCE();
}

ALWAYS_INLINE void thread_leave_marker(struct thread *thread, uintptr_t state)
{
    SIGNAL_FENCE();
    thread->marker_state = state;
}

#define NEXT_INDEX UINT64_MAX
uint64_t thread_take_index(void);

/* Starts measuring the calling thread, unless that is done. Preserves errno. */
void thread_start(uint64_t index, bool may_load_libraries);
/* Ends the calling thread's row, and leaves it to thread_start() to begin another. */
void thread_stop(void);
/* Leaves the calling thread's regions as they are, to be read from outside. */
void thread_ignore_markers(void);
/* For the calling thread, as it or its process ends. */
void thread_note_usage(struct thread *thread);

/*
 * For a marker that found its thread not ready, called from `frame`. Returns the thread if the
 * marker can go ahead after all. Preserves errno.
 */
struct thread *thread_admit(uintptr_t frame);

/* In a forked child: starts the process and the calling thread anew. */
void thread_restart_if_forked(void);
