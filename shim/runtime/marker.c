#include "runtime/marker.h"

#include <errno.h>

#include "counters/user_read.h"
#include "runtime/calibration.h"
#include "runtime/checkpoint.h"
#include "runtime/pause.h"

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
    thread_enter_marker(thread);
    int64_t now;
    bool done = marker_try_enter(thread, name, &now);
    thread_leave_marker(thread, GATE_FAST);
    return done;
}

ALWAYS_INLINE bool marker_end_fast(const char *name)
{
    struct thread *thread = thread_self;
    /* A recursive call's end would wait and read the clock, only to decline. */
    if (unlikely(thread->gate != GATE_FAST || thread->tree.current->shadowed))
        return false;
    thread_enter_marker(thread);
    clock_await_earlier_work();
    bool done = marker_try_leave(thread, name, clock_cpu_ticks());
    thread_leave_marker(thread, GATE_FAST);
    return done;
}

static void run_errands(struct thread *thread)
{
    if (!thread->has_marked) {
        thread->has_marked = true;
        hardware_map(&thread->counters.hardware);
        STORE(thread->record->user_reads, thread->counters.hardware.mapped);
        calibration_run_once(thread);
    }
    thread->next_errand = checkpoint_if_due();
}

/* What follows a slow marker, whose counts hold at `now`, is charged to no region. */
static void settle(struct thread *thread, struct region *outer, struct software_span span,
                   int64_t now)
{
    STORE(outer->reading_ticks, outer->reading_ticks + span.last - span.first);
    bool has_errands = now >= thread->next_errand;
    if (likely(!has_errands && !thread->tree.did_setup &&
               !software_wants_tripwire(&thread->counters.software)))
        return;
    STORE(thread->stepped_out_at, now);
    if (has_errands)
        run_errands(thread);
    software_arm_if_wanted(&thread->counters.software);
    pause_end_software(thread);
}

NOINLINE void marker_begin_slowly(struct thread *thread, const char *name)
{
    int saved_errno = errno;
    struct counters *counters = &thread->counters;
    struct tree *tree = &thread->tree;
    struct region *outer = tree->current;
    struct tally tally = counters_into(counters, outer->slots);
    if (thread->open_gate != GATE_FAST) {
        clock_await_earlier_work();
        hardware_charge(&counters->hardware, tally, clock_ticks());
    }
    /* Looking comes before the clock is read, and allocating after. */
    struct tree_step step = tree_find(tree, name);
    struct software_span span = software_charge(&counters->software, tally);
    tree_begin(tree, &step, span.last - thread->paused_ticks);
    STORE(outer->slow_begins, outer->slow_begins + 1);
    settle(thread, outer, span, span.last);
    errno = saved_errno;
}

NOINLINE void marker_end_slowly(struct thread *thread, const char *name)
{
    int saved_errno = errno;
    struct counters *counters = &thread->counters;
    struct tree *tree = &thread->tree;
    struct software_span span =
        software_charge(&counters->software, counters_into(counters, tree->current->slots));
    tree_end(tree, name, span.first - thread->paused_ticks);
    STORE(tree->current->slow_ends, tree->current->slow_ends + 1);
    settle(thread, tree->current, span, span.first);
    errno = saved_errno;
}

/*
 * Hardware counters are read last in a begin and first in an end. A slow marker reads them twice
 * and discards what lies between, so a region sees the same few instructions of every marker.
 */

static NOINLINE void finish_the_rest(struct thread *thread, uint64_t row[])
{
    hardware_charge_the_rest(&thread->counters.hardware, counters_into(&thread->counters, row));
    thread_leave_marker(thread, thread->open_gate);
}

static NOINLINE void finish_with_hardware(struct thread *thread, uint64_t row[], int64_t now)
{
    struct counters *counters = &thread->counters;
    if (likely(hardware_charge_registers(&counters->hardware, counters_into(counters, row), now)))
        thread_leave_marker(thread, thread->open_gate);
    else
        finish_the_rest(thread, row);
}

static void finish_slowly(struct thread *thread)
{
    if (!hardware_has_groups(&thread->counters.hardware))
        thread_leave_marker(thread, thread->open_gate);
    else
        finish_with_hardware(thread, thread->counters.discarded, clock_ticks());
}

ALWAYS_INLINE struct thread *admitted_thread(void)
{
    struct thread *thread = thread_self;
    if (unlikely(!gate_is_open(thread->gate)))
        thread = thread_admit((uintptr_t)__builtin_dwarf_cfa());
    if (thread)
        thread_enter_marker(thread);
    return thread;
}

static NOINLINE void marker_begin_generally(const char *name)
{
    struct thread *thread = admitted_thread();
    if (!thread)
        return;
    marker_begin_slowly(thread, name);
    finish_slowly(thread);
}

static NOINLINE void marker_end_generally(const char *name)
{
    struct thread *thread = admitted_thread();
    if (!thread)
        return;
    clock_await_earlier_work();
    if (thread->open_gate != GATE_FAST)
        hardware_charge(&thread->counters.hardware,
                        counters_into(&thread->counters, thread->tree.current->slots),
                        clock_ticks());
    marker_end_slowly(thread, name);
    finish_slowly(thread);
}

static NOINLINE void begin_with_hardware(const char *name, struct thread *thread)
{
    thread_enter_marker(thread);
    uint64_t *row = thread->tree.current->slots;
    int64_t now;
    clock_await_earlier_work();
    if (likely(marker_try_enter(thread, name, &now))) {
        finish_with_hardware(thread, row, now);
    } else {
        thread_leave_marker(thread, GATE_HARDWARE);
        marker_begin_generally(name);
    }
}

static NOINLINE void end_the_rest(const char *name, struct thread *thread, int64_t now,
                                  bool settled)
{
    struct counters *counters = &thread->counters;
    if (!settled)
        hardware_charge_the_rest(&counters->hardware,
                                 counters_into(counters, thread->tree.current->slots));
    if (!settled && marker_try_leave(thread, name, now)) {
        thread_leave_marker(thread, GATE_HARDWARE);
    } else {
        marker_end_slowly(thread, name);
        finish_slowly(thread);
    }
}

static NOINLINE void end_with_hardware(const char *name, struct thread *thread)
{
    thread_enter_marker(thread);
    struct counters *counters = &thread->counters;
    clock_await_earlier_work();
    int64_t now = clock_cpu_ticks();
    bool settled = hardware_charge_registers(
        &counters->hardware, counters_into(counters, thread->tree.current->slots), now);
    if (likely(settled && marker_try_leave(thread, name, now)))
        thread_leave_marker(thread, GATE_HARDWARE);
    else
        end_the_rest(name, thread, now, settled);
}

void region_begin(const char *name)
{
    struct thread *thread = thread_self;
    if (unlikely(thread->gate == GATE_HARDWARE))
        begin_with_hardware(name, thread);
    else if (unlikely(!marker_begin_fast(name)))
        marker_begin_generally(name);
}

void region_end(const char *name)
{
    struct thread *thread = thread_self;
    if (unlikely(thread->gate == GATE_HARDWARE))
        end_with_hardware(name, thread);
    else if (unlikely(!marker_end_fast(name)))
        marker_end_generally(name);
}
