/*
 * One thread's software events. They change only at a fault or a switch, so a thread that marks
 * often arms a tripwire and reads them only when it has moved. Until then each marker reads them.
 */
#pragma once

#include <sys/types.h>

#include "counters/group.h"
#include "counters/sample_ring.h"
#include "counters/tripwire.h"
#include "counters/usage.h"

/* Arming and disarming cost about this many reads. */
enum { READS_PER_ARMING = 24 };

struct software {
    struct tripwire wire;
    const struct schedule *schedule;
    struct group *groups;
    struct counter_state *state;
    struct sample_ring *samples; /* or NULL */
    int32_t credit;              /* reads that a tripwire would have saved, less the faults seen */
    int64_t brief_ticks;         /* too short to hide a switch that matters */
};

/*
 * The counts hold at any time from `first` to `last`, in ticks. A region ends at the first and
 * begins at the last, which leaves the reading itself outside.
 */
struct software_span {
    int64_t first;
    int64_t last;
};

/* What the thread had done before goes to the tally. */
void software_open(struct software *software, struct tally tally);
struct software_span software_charge(struct software *software, struct tally tally);
/* software_charge() for the shim's own work. Returns the end of the span. */
int64_t software_discard(struct software *software, struct tally tally);
/* From now on samples are charged too, and their ring is the tripwire. */
void software_watch_samples(struct software *software, struct sample_ring *samples);
void software_arm_if_wanted(struct software *software);
void software_close(struct software *software);

/* For a reader outside the thread too. */
void software_take_off_cpu_time(const struct counter_state *state, struct tally tally, int64_t now,
                                int64_t cpu_ns);
void software_take_rusage_faults(const struct counter_state *state, struct tally tally,
                                 struct usage usage);

static inline bool software_wants_tripwire(const struct software *software)
{
    return software->credit >= READS_PER_ARMING;
}
