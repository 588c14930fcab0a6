/* The markers, and their fast paths for other ways of entering a region. */
#pragma once

#include "base/clock.h"
#include "runtime/thread.h"

EXPORT void region_begin(const char *name);
EXPORT void region_end(const char *name);

/* What the markers do when the functions below decline. They preserve errno. */
void marker_begin_generally(const char *name);
void marker_end_generally(const char *name);
/* Their middles, for a thread that is held. An end's caller reads the hardware counters first, and
 * the caller of either reads them last. */
void marker_begin_slowly(struct thread *thread, const char *name);
void marker_end_slowly(struct thread *thread, const char *name);

/* The clock is read first, so a quiet tripwire means that no switch came before `now`. */
ALWAYS_INLINE bool marker_is_routine(const struct thread *thread, int64_t now)
{
    SIGNAL_FENCE();
    return likely(tripwire_is_quiet(&thread->counters.software.wire) && now < thread->next_errand);
}

ALWAYS_INLINE bool marker_try_enter(struct thread *thread, const char *name, int64_t *now)
{
    struct region *region = tree_guess_begin(&thread->tree, name);
    if (unlikely(!region))
        return false;
    *now = clock_cpu_ticks();
    if (unlikely(!marker_is_routine(thread, *now)))
        return false;
    tree_enter(&thread->tree, region, *now - thread->paused_ticks);
    return true;
}

ALWAYS_INLINE bool marker_try_leave(struct thread *thread, const char *name, int64_t now)
{
    if (unlikely(!marker_is_routine(thread, now) || !tree_guess_end(&thread->tree, name)))
        return false;
    tree_leave(&thread->tree, now - thread->paused_ticks);
    return true;
}

/* These call nothing and use only general registers: about 50 instructions, and one clock read. */
ALWAYS_INLINE bool marker_begin_fast(const char *name)
{
    struct thread *thread = thread_self;
    if (unlikely(thread->gate != GATE_FAST))
        return false;
    thread_hold(thread);
    int64_t now;
    bool done = marker_try_enter(thread, name, &now);
    thread_release(thread, GATE_FAST);
    return done;
}

ALWAYS_INLINE bool marker_end_fast(const char *name)
{
    struct thread *thread = thread_self;
    /* A recursive call's end would wait and read the clock, only to decline. */
    if (unlikely(thread->gate != GATE_FAST || thread->tree.current->shadowed))
        return false;
    thread_hold(thread);
    clock_await_earlier_work();
    bool done = marker_try_leave(thread, name, clock_cpu_ticks());
    thread_release(thread, GATE_FAST);
    return done;
}
