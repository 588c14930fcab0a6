#include "runtime/pause.h"

#include <errno.h>

#include "base/clock.h"

void pause_begin(struct thread *thread)
{
    struct counters *counters = &thread->counters;
    struct tally tally = counters_into(counters, thread->tree.current->slots);
    hardware_charge(&counters->hardware, tally, clock_ticks());
    STORE(thread->record->paused_at, software_charge(&counters->software, tally).first);
}

void pause_end_software(struct thread *thread)
{
    struct counters *counters = &thread->counters;
    int64_t now =
        software_discard(&counters->software, counters_into(counters, counters->discarded));
    thread->paused_ticks += now - thread->record->paused_at;
    STORE(thread->record->paused_ticks, thread->paused_ticks);
    STORE(thread->record->paused_at, 0);
    thread->tree.did_setup = false;
}

void pause_end(struct thread *thread)
{
    struct counters *counters = &thread->counters;
    pause_end_software(thread);
    hardware_charge(&counters->hardware, counters_into(counters, counters->discarded),
                    clock_ticks());
}

struct thread *pause_self(void)
{
    struct thread *thread = thread_self;
    if (!marker_is_ready(thread->marker_state))
        return NULL;
    int saved_errno = errno;
    thread->marker_state = MARKER_PAUSED;
    SIGNAL_FENCE();
    pause_begin(thread);
    errno = saved_errno;
    return thread;
}

void resume_self(struct thread *thread)
{
    if (!thread)
        return;
    int saved_errno = errno;
    pause_end(thread);
    thread_leave_marker(thread, thread->ready_state);
    errno = saved_errno;
}
