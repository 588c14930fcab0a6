/* The markers, and the parts of them that function regions share. */
#pragma once

#include "base/clock.h"
#include "runtime/thread.h"

EXPORT void region_begin(const char *name);
EXPORT void region_end(const char *name);

/* The slow paths, for a thread that is held. An end's caller reads the hardware counters first, and
 * the caller of either reads them last. */
void marker_begin_slowly(struct thread *thread, const char *name);
void marker_end_slowly(struct thread *thread, const char *name);

/* The clock is read first, so a quiet tripwire means that no switch came before `now`. */
ALWAYS_INLINE bool marker_is_routine(const struct thread *thread, int64_t now)
{
    SIGNAL_FENCE();
    return likely(tripwire_is_quiet(&thread->counters.software.wire) && now < thread->next_errand);
}
