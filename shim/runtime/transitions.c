/* The slow halves of entering and leaving a region. */
#include "runtime/transitions.h"

#include <errno.h>

#include "runtime/calibration.h"
#include "runtime/pause.h"

void transition_charge_the_rest(struct thread *thread, uint64_t row[])
{
    hardware_charge_the_rest(&thread->counters.hardware, counters_into(&thread->counters, row));
}

void transition_read_clock(int64_t *now, void *unused)
{
    (void)unused;
    *now = clock_ticks();
}

static void prepare_for_markers(struct thread *thread)
{
    thread->has_marked = true;
    hardware_map(&thread->counters.hardware);
    STORE(thread->record->user_reads, thread->counters.hardware.mapped);
    calibration_run_once(thread);
}

/* What follows a slow marker, whose counts hold at `now`, is charged to no region. */
static void settle(struct thread *thread, struct region *outer, struct software_span span,
                   int64_t now)
{
    STORE(outer->reading_ticks, outer->reading_ticks + span.last - span.first);
    if (likely(thread->has_marked && !thread->tree.did_setup &&
               !software_wants_tripwire(&thread->counters.software)))
        return;
    STORE(thread->record->paused_at, now);
    if (!thread->has_marked)
        prepare_for_markers(thread);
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
    if (thread->ready_state != MARKER_FAST) {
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

void transition_leave_slowly(struct thread *thread, const char *name)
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
