/* When checkpoints begin, so that at most a tenth of the run, or a minute, is ever unwritten. */
#pragma once

#include <sys/param.h>

#include "base/clock.h"

#define CHECKPOINT_SHORTEST_GAP_NS (NS_PER_SECOND / 10)
#define CHECKPOINT_LONGEST_GAP_NS (55 * NS_PER_SECOND)

/* The last round, in which each process got a checkpoint. */
struct checkpoint_round {
    int64_t begun_ns;   /* into the run */
    int64_t writing_ns; /* of its slowest file. The one before stands until that is whole */
    bool has_passed_over;
};

/* The rest of the tenth, or the minute, is for a recorder that has to wait for a CPU. */
static inline int64_t checkpoint_longest_gap_ns(const struct checkpoint_round *round)
{
    int64_t loss_ns = MIN(round->begun_ns / 11, CHECKPOINT_LONGEST_GAP_NS);
    return MAX(loss_ns - round->writing_ns, CHECKPOINT_SHORTEST_GAP_NS);
}

/* A process that is younger waits for the next round, as most such will have ended by then. */
static inline int64_t checkpoint_least_age_ns(const struct checkpoint_round *round)
{
    return checkpoint_longest_gap_ns(round) / 5;
}

/* A round costs less right after the end of an interval, so it comes a little early for that. */
static inline int64_t checkpoint_due_ns(const struct checkpoint_round *round, bool ends_interval)
{
    int64_t gap_ns = checkpoint_longest_gap_ns(round);
    if (round->has_passed_over || ends_interval)
        gap_ns -= checkpoint_least_age_ns(round);
    return round->begun_ns + gap_ns;
}
