/* One figure of one region over time, and whether it rises or falls. */
#pragma once

#include "cli/profile/timeline.h"
#include "cli/profile/value.h"

enum curve_kind { PER_CALL, PER_SECOND, AS_IT_IS /* a metric */ };

/* Its value over any of the timeline's intervals is their sum of `amounts` over that of `weights`.
 */
struct curve {
    const struct timeline *timeline;
    double *amounts;
    double *weights; /* 0 where it has no value */
    bool *has_call;  /* PER_CALL: some call began in the interval */
    bool is_scaled;
};

struct trend {
    double first; /* in the first and the last third of its time; NaN if that is too short */
    double last;
    bool is_judged; /* there are enough intervals to tell a trend from noise */
    bool is_steady; /* it goes one way, and by a tenth or more */
};

/* Whether a region is entered often enough to have values per call. */
bool curve_has_calls(const struct node *node);
/* PER_CALL goes by the calls of `caller`, which may be `node` or a region around it. */
struct curve curve_make(struct arena *arena, const struct profile *profile,
                        const struct call_tree *tree, const struct node *node,
                        struct column_ref column, enum curve_kind kind, const struct node *caller);
/* Cuts `range` into `count` equal parts. A part without a value is NaN. */
void curve_resample(const struct curve *curve, struct interval range, double values[],
                    size_t count);
struct trend curve_trend(const struct curve *curve);
