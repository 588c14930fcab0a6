/* The slow halves of entering and leaving a region. */
#include "runtime/transitions.h"

#include <errno.h>

#include "runtime/calibration.h"
#include "runtime/pause.h"

void transition_settle_hardware(struct thread *thread, uint64_t row[])
{
    struct counters *counters = &thread->counters;
    struct sample_ring *ring = &thread->samples;
    const uint64_t *sampled_row = row == counters->discarded ? NULL : row;
    /* Samples in our read() would pass for the program's own, in libc and the kernel. */
    if (unlikely(ring->page))
        sample_ring_note(ring, sampled_row, !sampled_row);
    hardware_settle(&counters->hardware, counters_into(counters, row));
    if (unlikely(ring->page))
        sample_ring_note(ring, sampled_row, true);
}

void transition_read_clock(int64_t *now, void *unused)
{
    (void)unused;
    *now = clock_ticks();
}

static void prepare_for_markers(struct thread *thread)
{
    struct hardware *hardware = &thread->counters.hardware;
    thread->has_marked = true;
    hardware_map(hardware);
    sample_ring_touch_log(&thread->samples);
    if (thread->ready_state == MARKER_HARDWARE &&
        hardware_use_lone_group(hardware, thread->counters.counted))
        thread->ready_state =
            hardware->lone.last_seat == 1 ? MARKER_TWO_REGISTERS : MARKER_REGISTERS;
    STORE(thread->record->user_reads, hardware->mapped);
}

/* What follows a slow marker, whose counts hold at `now`, is charged to no region. */
static void settle(struct thread *thread, struct region *outer, struct software_span span,
                   int64_t now)
{
    STORE(outer->reading_ticks, outer->reading_ticks + span.last - span.first);
    bool may_calibrate =
        !thread->has_marked || hardware_is_on_new_core_type(&thread->counters.hardware);
    if (likely(!may_calibrate && !thread->tree.did_setup &&
               !software_wants_tripwire(&thread->counters.software)))
        return;
    STORE(thread->record->paused_at, now);
    if (!thread->has_marked)
        prepare_for_markers(thread);
    if (may_calibrate)
        calibration_run_once(thread);
    software_arm_if_wanted(&thread->counters.software);
    pause_end_software(thread);
}

void transition_enter_slowly(struct thread *thread, const char *name)
{
    int saved_errno = errno;
    struct counters *counters = &thread->counters;
    struct tree *tree = &thread->tree;
    struct region *outer = tree->current;
    struct tally tally = counters_into(counters, outer->slots);
    if (has_lone_group(thread->ready_state))
        hardware_settle(&counters->hardware, tally);
    /* Looking comes before the clock is read, and allocating after. */
    struct tree_step step = tree_find(tree, name);
    struct software_span span = software_charge(&counters->software, tally);
    tree_begin(tree, &step, span.last - thread->paused_ticks);
    STORE(outer->slow_begins, outer->slow_begins + 1);
    STORE(tree->current->slow_entries, tree->current->slow_entries + 1);
    settle(thread, outer, span, span.last);
    errno = saved_errno;
}

void transition_leave_slowly(struct thread *thread, const char *name)
{
    int saved_errno = errno;
    struct counters *counters = &thread->counters;
    struct tree *tree = &thread->tree;
    struct hardware *hardware = &counters->hardware;
    struct tally tally = counters_into(counters, tree->current->slots);
    if (has_lone_group(thread->ready_state))
        hardware_settle(hardware, tally);
    struct software_span span = software_charge(&counters->software, tally);
    /* A longer span may hide a switch, which the software counts have given to the region. */
    bool was_brief =
        (uint64_t)(span.first - hardware->marker_tick) < (uint64_t)hardware->brief_ticks;
    tree_end(tree, name, (was_brief ? hardware->marker_tick : span.first) - thread->paused_ticks);
    STORE(tree->current->slow_ends, tree->current->slow_ends + 1);
    settle(thread, tree->current, span, span.first);
    errno = saved_errno;
}
