/* Adding to a value of the calling thread's innermost region. `slot` is from the schedule. */
#pragma once

#include "runtime/thread.h"

ALWAYS_INLINE void added_value_add(size_t slot, uint64_t amount)
{
    struct thread *thread = thread_self;
    if (unlikely(!marker_is_ready(thread->marker_state)))
        return;
    thread_enter_marker(thread);
    tally_add(counters_into(&thread->counters, thread->tree.current->slots), slot, amount);
    thread_leave_marker(thread, thread->ready_state);
}

/* An amount is not known, so this row and those around it have no value. */
ALWAYS_INLINE void added_value_lose(size_t slot)
{
    added_value_add(slot + VALUE_LOST, 1);
}
