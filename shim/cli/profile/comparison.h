/* Two profiles side by side, each of one or more trials, with their programs and paths matched. */
#pragma once

#include "cli/profile/view.h"

enum side { OLD, NEW, SIDES };
extern const char *const side_names[SIDES];

/* One program: its tree in each trial of each side. */
struct pairing {
    struct call_tree united; /* every path of either side; its nodes' sums mean nothing */
    const char *programs[SIDES];
    struct call_tree **trials[SIDES];
    size_t trial_counts[SIDES];
};

/* The OpenMP constructs that the old side has under other names. */
struct moved_constructs {
    size_t count;
    const char *last[SIDES];
};

struct comparison {
    const struct profile *sides[SIDES];
    /* Every measure of either side, and each pairing's united tree, so that a view can be made. */
    struct profile united;
    size_t *measures[SIDES]; /* the side's index for each united measure, or NO_MEASURE */
    bool ranks_by_change;
    struct moved_constructs moves;
};

struct estimate {
    bool has_region;
    struct value mean; /* over the trials */
    double deviation;  /* NaN for a single trial */
    size_t trials;
    double threads; /* the most in any trial, without the idle ones */
    double ranks;
    note_set notes;
};

enum change_verdict {
    VERDICT_UNMEASURED,
    VERDICT_ADDED,
    VERDICT_REMOVED,
    VERDICT_PARTIAL,
    VERDICT_OTHER_SOURCE,
    VERDICT_SAME,
    VERDICT_UNTESTED, /* a change, with no repeats to tell it from noise */
    VERDICT_NOISE,
    VERDICT_HIGHER,
    VERDICT_LOWER,
};

struct change {
    struct estimate sides[SIDES];
    double percent; /* NaN if either side is absent, infinite for a rise from 0 */
    enum change_verdict verdict;
};

/* The profiles must have been merged BY_TRIAL. */
void comparison_build(struct comparison *comparison, const struct profile *old,
                      const struct profile *new, bool rank_by_change);

/* For view_options.weigh: the larger of the two values, or the size of their difference. */
amount comparison_weigh(const void *context, const struct call_tree *united,
                        const struct node *node, struct column_ref column);

static inline const struct pairing *pairing_of(const struct call_tree *united)
{
    return (const struct pairing *)united;
}

/* `node` and `column` are the united profile's. */
struct change comparison_change(const struct comparison *comparison, const struct pairing *pairing,
                                const struct node *node, struct column_ref column);
