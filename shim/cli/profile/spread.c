#include "cli/profile/spread.h"

#include <math.h>

#include "cli/profile/measure.h"

const char *const level_names[LEVEL_COUNT] = {"threads", "ranks", "repeats"};

void spread_widen(struct arena *arena, struct spread *spread, size_t old_count, size_t count)
{
    struct extremes *extremes = arena_alloc(arena, count * sizeof(*extremes));
    for (size_t i = 0; i < count; i++)
        extremes[i] = i < old_count
                          ? spread->measures[i]
                          : (struct extremes){.pending = NAN, .min = INFINITY, .max = -INFINITY};
    spread->measures = extremes;
}

void spread_include(struct spread *spread, size_t measure, double value)
{
    struct extremes *extremes = &spread->measures[measure];
    if (value < extremes->min)
        extremes->min = value;
    if (value > extremes->max) {
        extremes->max = value;
        extremes->max_at = spread->current;
    }
}

void spread_close_member(struct arena *arena, struct spread *spread, size_t measure_count,
                         size_t kept_measures)
{
    uint32_t size = spread->current_size;
    spread->members += size;
    for (size_t i = 0; i < measure_count; i++) {
        struct extremes *extremes = &spread->measures[i];
        if (isnan(extremes->pending))
            continue;
        /* The mean of folded threads lies within their extremes, so it cannot overstate those. */
        double each = size > 1 ? extremes->pending / size : extremes->pending;
        spread_include(spread, i, each);
        extremes->sum += extremes->pending;
        extremes->count += size;
        extremes->pending = NAN;
        if (kept_measures > 0 && i >= MEASURE_ELAPSED && i < MEASURE_TIME + kept_measures)
            *ARENA_PUSH(arena, spread->kept, spread->kept_count) =
                (struct member_value){spread->current, (uint32_t)i, each};
    }
    spread->current_size = 0;
}
