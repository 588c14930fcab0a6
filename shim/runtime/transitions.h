/*
 * The one state machine behind markers and patched functions, which only find the region. The
 * thread is in a marker, and `state` is its ready_state: where that is a constant, the rest folds.
 *
 * Hardware counters are read last on entering and first on leaving. A slow marker reads them twice
 * and discards what lies between, so a region sees the same few instructions of every marker.
 */
#pragma once

#include "base/clock.h"
#include "counters/user_read.h"
#include "runtime/thread.h"

/* An includer that has registers to keep gives its own. */
#ifndef SLOW_CALL
#define SLOW_CALL(function, first, second) function(first, second)
#endif

#pragma GCC visibility push(hidden)
void transition_enter_slowly(struct thread *thread, const char *name);
void transition_leave_slowly(struct thread *thread, const char *name);
void transition_charge_the_rest(struct thread *thread, uint64_t row[]);
void transition_read_clock(int64_t *now, void *unused);
#pragma GCC visibility pop

ALWAYS_INLINE void charge_hardware(struct thread *thread, uint64_t row[], int64_t now)
{
    struct counters *counters = &thread->counters;
    if (unlikely(
            !hardware_charge_registers(&counters->hardware, counters_into(counters, row), now)))
        SLOW_CALL(transition_charge_the_rest, thread, row);
}

static NOINLINE __attribute__((unused)) void charge_hardware_now(struct thread *thread,
                                                                 uint64_t row[])
{
    if (!hardware_has_groups(&thread->counters.hardware))
        return;
    int64_t now = clock_cpu_ticks();
    if (thread->ready_state == MARKER_SLOW)
        SLOW_CALL(transition_read_clock, &now, NULL);
    charge_hardware(thread, row, now);
}

/* The clock is read first, so a quiet tripwire means that no switch came before that. */
ALWAYS_INLINE bool nothing_is_new(const struct thread *thread, uintptr_t state)
{
    SIGNAL_FENCE();
    return likely(state != MARKER_SLOW && tripwire_is_quiet(&thread->counters.software.wire));
}

/* `region` is the child to enter, or NULL if the caller does not know it. */
ALWAYS_INLINE bool transition_try_enter(struct thread *thread, uintptr_t state,
                                        struct region *region)
{
    if (unlikely(!region))
        return false;
    if (state == MARKER_HARDWARE)
        clock_await_earlier_work();
    int64_t now = clock_cpu_ticks();
    if (unlikely(!nothing_is_new(thread, state)))
        return false;
    tree_enter(&thread->tree, region, now - thread->paused_ticks);
    if (state == MARKER_HARDWARE)
        charge_hardware(thread, region->parent->slots, now);
    return true;
}

/* Where that has declined. */
ALWAYS_INLINE void transition_enter(struct thread *thread, const char *name)
{
    SLOW_CALL(transition_enter_slowly, thread, name);
    charge_hardware_now(thread, thread->counters.discarded);
}

/* Whether the innermost region is the one that `key` names, and nothing else is open inside it. */
typedef bool innermost_test(const struct tree *tree, const void *key);

ALWAYS_INLINE bool transition_try_leave(struct thread *thread, uintptr_t state,
                                        innermost_test *is_innermost, const void *key)
{
    clock_await_earlier_work();
    int64_t now = clock_cpu_ticks();
    if (state == MARKER_HARDWARE)
        charge_hardware(thread, thread->tree.current->slots, now);
    else if (state == MARKER_SLOW)
        charge_hardware_now(thread, thread->tree.current->slots);
    if (unlikely(!nothing_is_new(thread, state) || !is_innermost(&thread->tree, key)))
        return false;
    tree_leave(&thread->tree, now - thread->paused_ticks);
    return true;
}

/* Where that has declined. */
ALWAYS_INLINE void transition_leave(struct thread *thread, const char *name)
{
    SLOW_CALL(transition_leave_slowly, thread, name);
    charge_hardware_now(thread, thread->counters.discarded);
}
