#include "cli/profile/window_doubt.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/profile/spell.h"

/* With fewer for each thread, the calls that the cut goes through are much of a sum. */
enum { FEWEST_CALLS = 10 };

/* A metric is a sum if it doubles with its inputs, which a rate or a ratio does not. */
static bool is_sum(const struct profile *profile, const struct measure *measure)
{
    if (measure->kind != KIND_METRIC || !measure->formula)
        return measure->kind != KIND_METRIC;
    double *inputs = arena_alloc(profile->arena, profile->measure_count * sizeof(*inputs));
    double values[2];
    for (size_t doubled = 0; doubled < COUNT_OF(values); doubled++) {
        for (size_t i = 0; i < profile->measure_count; i++)
            inputs[i] = (double)((i + 2) * (i + 2) << doubled);
        values[doubled] = formula_evaluate(measure->formula, inputs);
    }
    return fabs(values[1] / values[0] - 2) < 1e-9;
}

static bool ends_early(const struct profile *profile)
{
    return profile->options.to_ns > 0 && profile->shown.end < profile->recorded.end;
}

static bool has_many_calls(const struct estimate *calls)
{
    return calls->mean.number >= FEWEST_CALLS * MAX(calls->threads, 1);
}

/* How far apart the sides were cut, in percent of the shorter window. */
static double misfit_of(const struct comparison *comparison, bool counts_end)
{
    struct interval old = comparison->sides[OLD]->shown;
    struct interval new = comparison->sides[NEW]->shown;
    int64_t ns = llabs(new.start - old.start) + (counts_end ? llabs(new.end - old.end) : 0);
    return 100 * (double)ns / (double)MIN(old.end - old.start, new.end - new.start);
}

const char *window_doubt(const struct gate *gate, const struct comparison *comparison,
                         const struct pairing *pairing, const struct node *node,
                         struct column_ref column)
{
    struct arena *arena = comparison->united.arena;
    const struct profile *old = comparison->sides[OLD];
    if (!old->options.is_cut)
        return NULL;
    for (enum side side = OLD; side < SIDES; side++) {
        if (pairing->trial_counts[side] < comparison->sides[side]->trial_start_count)
            return arena_printf(arena, "in the %s results, a repeat has nothing in the window",
                                side_names[side]);
    }
    if (!is_sum(old, &old->measures[comparison->measures[OLD][column.measure]]))
        return NULL;
    struct change sum = comparison_change(comparison, pairing, node, column);
    struct change calls =
        comparison_change(comparison, pairing, node, (struct column_ref){.measure = MEASURE_CALLS});
    bool is_cut_short = ends_early(old) || ends_early(comparison->sides[NEW]);
    bool is_calls = column.measure == MEASURE_CALLS;
    if (!is_calls && has_many_calls(&calls.sides[OLD]) && has_many_calls(&calls.sides[NEW])) {
        double per_call = 100 * ((100 + sum.percent) / (100 + calls.percent) - 1);
        if (gate_fails(gate, per_call) == gate_fails(gate, sum.percent))
            return NULL;
        return arena_printf(
            arena,
            "the windows hold different work, %s calls and %s: the sum changes by %s, and each "
            "call by %s",
            spell_count(arena, (double)calls.sides[OLD].mean.number),
            spell_count(arena, (double)calls.sides[NEW].mean.number),
            spell_change(arena, sum.percent), spell_change(arena, per_call));
    }
    if (!is_calls && is_cut_short)
        return "--to cuts the work short, and there are too few calls to show how much was done";
    double misfit = misfit_of(comparison, is_cut_short);
    return gate_fails(gate, sum.percent - misfit) != gate_fails(gate, sum.percent + misfit)
               ? "the sides' intervals end at different times, which could make the difference"
               : NULL;
}
