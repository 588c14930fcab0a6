#include "cli/profile/curve.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"

enum { FEWEST_WITH_CALLS = 3, BINS = 24, FEWEST_BINS = 8 };
#define LEAST_CHANGE 0.1
/* Of Mann and Kendall's test, in standard deviations. Independent noise passes 1 time in 370. */
#define LEAST_SIGNIFICANCE 3

static double length_of(struct interval interval)
{
    return (double)(interval.end - interval.start);
}

bool curve_has_calls(const struct node *node)
{
    size_t count = 0;
    EACH_INTERVAL_OF (node, part)
        count += part->node.sums[MEASURE_CALLS].total > 0;
    return node->parent && count >= FEWEST_WITH_CALLS;
}

/*
 * A call is counted where it begins. The intervals that follow without one hold its time too, so
 * they share the calls, in proportion to that time.
 */
static void spread_calls(struct curve *curve, const struct profile *profile,
                         const struct node *caller)
{
    const struct interval_node *part = node_intervals(caller);
    while (part) {
        const struct interval_node *first = part;
        double calls = (double)node_total(profile, &first->node, MEASURE_CALLS);
        double time = 0;
        do {
            time += (double)node_total(profile, &part->node, MEASURE_TIME);
            part = part->next;
        } while (part && !(node_total(profile, &part->node, MEASURE_CALLS) > 0));
        curve->has_call[first->place] = calls > 0;
        for (const struct interval_node *each = first; each != part && calls > 0; each = each->next)
            curve->weights[each->place] =
                time > 0 ? calls * (double)node_total(profile, &each->node, MEASURE_TIME) / time
                         : calls * (each == first);
    }
}

struct curve curve_make(struct arena *arena, const struct profile *profile,
                        const struct call_tree *tree, const struct node *node,
                        struct column_ref column, enum curve_kind kind, const struct node *caller)
{
    const struct timeline *timeline = tree->timeline;
    struct curve curve = {.timeline = timeline,
                          .amounts = arena_alloc(arena, timeline->count * sizeof(double)),
                          .weights = arena_alloc(arena, timeline->count * sizeof(double))};
    if (kind == PER_CALL) {
        curve.has_call = arena_alloc(arena, timeline->count * sizeof(bool));
        spread_calls(&curve, profile, caller);
    } else if (kind == PER_SECOND) {
        EACH_INTERVAL_OF (tree->root, part) {
            struct interval time = timeline->intervals[part->place];
            curve.weights[part->place] =
                series_running_share(profile, time) * length_of(time) / NS_PER_SECOND;
        }
    }
    EACH_INTERVAL_OF (node, part) {
        struct value value = node_value(profile, &part->node, column);
        double *weight = &curve.weights[part->place];
        if (kind == AS_IT_IS)
            *weight = fmax((double)node_total(profile, &part->node, MEASURE_TIME), 1);
        if (!isfinite(value.number) || value.partial)
            *weight = 0;
        else
            curve.amounts[part->place] = (double)value.number * (kind == AS_IT_IS ? *weight : 1);
        curve.is_scaled |= value.scaled;
    }
    return curve;
}

void curve_resample(const struct curve *curve, struct interval range, double values[], size_t count)
{
    const struct interval *intervals = curve->timeline->intervals;
    double step = length_of(range) / (double)count;
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        double start = (double)range.start + step * (double)i;
        double sum = 0;
        double weight = 0;
        while (first < curve->timeline->count && (double)intervals[first].end <= start)
            first++;
        for (size_t j = first;
             j < curve->timeline->count && (double)intervals[j].start < start + step; j++) {
            double share = (fmin((double)intervals[j].end, start + step) -
                            fmax((double)intervals[j].start, start)) /
                           length_of(intervals[j]);
            sum += curve->weights[j] > 0 ? share * curve->amounts[j] : 0;
            weight += share * curve->weights[j];
        }
        values[i] = weight > 0 ? sum / weight : NAN;
    }
}

struct bin {
    double amount;
    double weight;
};

/* Equal stretches of time, without the empty ones. A call's intervals stay in one. */
static size_t fill_bins(const struct curve *curve, struct bin bins[BINS])
{
    const struct timeline *timeline = curve->timeline;
    struct interval range = {INT64_MAX, 0};
    for (size_t i = 0; i < timeline->count; i++) {
        if (curve->weights[i] > 0)
            range = (struct interval){MIN(range.start, timeline->intervals[i].start),
                                      timeline->intervals[i].end};
    }
    size_t count = 0;
    size_t last = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        if (!(curve->weights[i] > 0))
            continue;
        double middle = (double)(timeline->intervals[i].start - range.start) +
                        length_of(timeline->intervals[i]) / 2;
        size_t bin = MIN((size_t)(BINS * middle / length_of(range)), BINS - 1);
        if (count == 0 || (bin > last && (!curve->has_call || curve->has_call[i]))) {
            bins[count++] = (struct bin){0, 0};
            last = bin;
        }
        bins[count - 1].amount += curve->amounts[i];
        bins[count - 1].weight += curve->weights[i];
    }
    return count;
}

static double mean_of(const struct bin bins[], size_t count)
{
    struct bin sum = {0, 0};
    for (size_t i = 0; i < count; i++)
        sum = (struct bin){sum.amount + bins[i].amount, sum.weight + bins[i].weight};
    return sum.amount / sum.weight;
}

static int compare_numbers(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double median_of(const struct bin bins[], size_t count)
{
    double values[BINS];
    for (size_t i = 0; i < count; i++)
        values[i] = mean_of(&bins[i], 1);
    qsort(values, count, sizeof(*values), compare_numbers);
    return (values[count / 2] + values[(count - 1) / 2]) / 2;
}

/* Positive for a rise. */
static double significance_of(const struct bin bins[], size_t count)
{
    double rises = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count; j++)
            rises +=
                compare_numbers(&(double){mean_of(&bins[j], 1)}, &(double){mean_of(&bins[i], 1)});
    }
    double n = (double)count;
    return rises / sqrt(n * (n - 1) * (2 * n + 5) / 18);
}

static bool goes(double direction, double first, double last)
{
    return direction * (last - first) > LEAST_CHANGE * fabs(first);
}

struct trend curve_trend(const struct curve *curve)
{
    struct bin bins[BINS];
    size_t count = fill_bins(curve, bins);
    size_t third = count / 3;
    if (third == 0)
        return (struct trend){.first = NAN, .last = NAN};
    const struct bin *late = bins + count - third;
    struct trend trend = {mean_of(bins, third), mean_of(late, third), count >= FEWEST_BINS, false};
    double significance = significance_of(bins, count);
    double direction = significance > 0 ? 1 : -1;
    /* The medians too, so that a slow first call or one stall makes no trend. */
    trend.is_steady = trend.is_judged && fabs(significance) >= LEAST_SIGNIFICANCE &&
                      goes(direction, trend.first, trend.last) &&
                      goes(direction, median_of(bins, third), median_of(late, third));
    return trend;
}
