/*
 * The one state machine behind markers and patched functions, which only find the region. The
 * thread is in a marker, and `state` is its ready_state: where that is a constant, the rest folds.
 *
 * A region's time leaves out the hardware counters: a begin reads the clock after them, and an end
 * before. A slow marker reads them twice and discards what lies between, so a region is charged the
 * same few instructions of every marker.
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
void transition_settle_hardware(struct thread *thread, uint64_t row[]);
void transition_read_clock(int64_t *now, void *unused);
#pragma GCC visibility pop

ALWAYS_INLINE bool has_lone_group(uintptr_t state)
{
    return state == MARKER_TWO_REGISTERS || state == MARKER_REGISTERS;
}

ALWAYS_INLINE int64_t read_clock(uintptr_t state)
{
    if (state != MARKER_SLOW)
        return clock_cpu_ticks();
    int64_t now;
    SLOW_CALL(transition_read_clock, &now, NULL);
    return now;
}

/* It makes no call, and leaves hardware_settle() to the slow path. */
ALWAYS_INLINE bool charge_lone_group(struct hardware *hardware, uintptr_t state, uint64_t row[],
                                     bool is_begin, int64_t *now)
{
    uint64_t *slots = (uint64_t *)((char *)row + hardware->lone.leader_offset);
    clock_await_earlier_work();
    if (!is_begin)
        *now = clock_cpu_ticks();
    if (!lone_charge_counts(hardware, slots, state == MARKER_TWO_REGISTERS))
        return false;
    if (is_begin)
        *now = clock_cpu_ticks();
    lone_charge_time(hardware, slots, *now);
    return true;
}

/* Gives the marker's time in `now`. If it returns false, the marker has to take its slow path. */
ALWAYS_INLINE bool charge_hardware(struct thread *thread, uintptr_t state, uint64_t row[],
                                   bool is_begin, int64_t *now)
{
    struct hardware *hardware = &thread->counters.hardware;
    if (has_lone_group(state))
        return charge_lone_group(hardware, state, row, is_begin, now);
    if (state == MARKER_SLOW && !hardware_has_groups(hardware))
        return false;
    struct tally tally = counters_into(&thread->counters, row);
    clock_await_earlier_work();
    if (!is_begin)
        *now = read_clock(state);
    hardware_charge_counts(hardware, tally);
    if (is_begin)
        *now = read_clock(state);
    if (likely(hardware_charge_times(hardware, tally, *now)))
        return true;
    SLOW_CALL(transition_settle_hardware, thread, row);
    if (is_begin)
        *now = read_clock(state);
    return !hardware->has_caught_up && !hardware_is_on_new_core_type(hardware);
}

/* A slow marker's last step. The time of `entered`, unless that is NULL, starts after it. */
static NOINLINE __attribute__((unused)) void discard_hardware(struct thread *thread,
                                                              struct region *entered)
{
    uintptr_t state = thread->ready_state;
    uint64_t *discarded = thread->counters.discarded;
    int64_t before = read_clock(state);
    int64_t now = before;
    /* Catching up with the kernel is to be discarded too. */
    for (int tries = 2; !charge_hardware(thread, state, discarded, true, &now) && --tries;) {
        if (has_lone_group(state))
            SLOW_CALL(transition_settle_hardware, thread, discarded);
    }
    /* A longer span may hide a switch, which the software counts will give to the region. */
    if (entered && now - before < thread->counters.hardware.brief_ticks) {
        STORE(entered->start, entered->start + (now - before));
        STORE(entered->ticks, entered->ticks - (now - before));
    }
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
    int64_t now;
    if (unlikely(!region)) {
        if (state != MARKER_FAST)
            charge_hardware(thread, state, thread->tree.current->slots, true, &now);
        return false;
    }
    if (state == MARKER_FAST)
        now = clock_cpu_ticks();
    else if (unlikely(!charge_hardware(thread, state, thread->tree.current->slots, true, &now)))
        return false;
    if (unlikely(!nothing_is_new(thread, state)))
        return false;
    tree_enter(&thread->tree, region, now - thread->paused_ticks);
    return true;
}

/* Where that has declined. */
ALWAYS_INLINE void transition_enter(struct thread *thread, const char *name)
{
    struct region *outer = thread->tree.current;
    SLOW_CALL(transition_enter_slowly, thread, name);
    if (hardware_has_groups(&thread->counters.hardware))
        discard_hardware(thread, thread->tree.current == outer ? NULL : thread->tree.current);
}

/* Whether the innermost region is the one that `key` names, and nothing else is open inside it. */
typedef bool innermost_test(const struct tree *tree, const void *key);

ALWAYS_INLINE bool transition_try_leave(struct thread *thread, uintptr_t state,
                                        innermost_test *is_innermost, const void *key)
{
    int64_t now = 0;
    bool is_charged = true;
    if (state == MARKER_FAST) {
        clock_await_earlier_work();
        now = clock_cpu_ticks();
    } else {
        is_charged = charge_hardware(thread, state, thread->tree.current->slots, false, &now);
    }
    if (unlikely(!is_charged || !nothing_is_new(thread, state) ||
                 !is_innermost(&thread->tree, key) ||
                 !tree_try_leave(&thread->tree, now - thread->paused_ticks))) {
        if (state != MARKER_FAST)
            thread->counters.hardware.marker_tick = now;
        return false;
    }
    return true;
}

/* Where that has declined. */
ALWAYS_INLINE void transition_leave(struct thread *thread, const char *name)
{
    if (tree_try_leave_with_histogram(&thread->tree))
        return;
    SLOW_CALL(transition_leave_slowly, thread, name);
    if (hardware_has_groups(&thread->counters.hardware))
        discard_hardware(thread, NULL);
}
