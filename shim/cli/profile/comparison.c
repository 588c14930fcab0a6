#include "cli/profile/comparison.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli/profile/moved_constructs.h"
#include "cli/profile/percentiles.h"

const char *const side_names[SIDES] = {"old", "new"};

static struct estimate mean_of_trials(const struct comparison *comparison,
                                      const struct pairing *pairing, enum side side,
                                      const struct node *united, struct column_ref column)
{
    const struct profile *profile = comparison->sides[side];
    bool is_metric = comparison->united.measures[column.measure].kind == KIND_METRIC;
    column.measure = comparison->measures[side][column.measure];
    struct estimate estimate = {.deviation = NAN};
    amount mean = 0;
    amount squares = 0;
    bool measured = false;
    for (size_t i = 0; i < pairing->trial_counts[side]; i++) {
        const struct call_tree *trial = pairing->trials[side][i];
        const struct node *node = united->is_borrowed ? NULL : united;
        if (trial->root != pairing->united.root)
            node = call_tree_find(trial, united->path, strlen(united->path));
        /* A trial that never entered the region counted nothing there. */
        struct value value = {.number = is_metric || node ? NAN : 0};
        if (node && column.measure != NO_MEASURE)
            value = (column.measure == MEASURE_TIME ? node_working_value
                                                    : node_value)(profile, node, column);
        if (node) {
            const struct node_counts counts = node_counts(profile, node);
            estimate.threads = MAX(estimate.threads, counts.threads - counts.idle_threads);
            estimate.ranks = MAX(estimate.ranks, counts.ranks);
        }
        estimate.has_region |= node != NULL;
        estimate.notes |= node ? node->notes : 0;
        estimate.mean.scaled |= value.scaled;
        estimate.mean.partial |= value.partial;
        if (isnan(value.number))
            continue;
        measured |= node != NULL;
        amount step = value.number - mean;
        mean += step / (amount)++estimate.trials;
        squares += step * (value.number - mean);
    }
    estimate.mean.number = measured ? mean : NAN;
    estimate.mean.partial |= measured && estimate.trials < pairing->trial_counts[side];
    if (measured && estimate.trials > 1)
        estimate.deviation = sqrt((double)squares / (double)(estimate.trials - 1));
    return estimate;
}

/* A percentile is that of all the trials' calls, though its deviation is between the trials. */
static struct estimate estimate(const struct comparison *comparison, const struct pairing *pairing,
                                enum side side, const struct node *united, struct column_ref column)
{
    const struct profile *profile = comparison->sides[side];
    size_t measure = comparison->measures[side][column.measure];
    struct estimate estimate = mean_of_trials(comparison, pairing, side, united, column);
    if (!isnan(estimate.mean.number) && profile->measures[measure].per_mille)
        estimate.mean = trees_percentile(profile, (const struct call_tree **)pairing->trials[side],
                                         pairing->trial_counts[side], united->path, measure);
    return estimate;
}

/* Student's t at 95%, two-sided. Between whole degrees of freedom it errs towards noise. */
static double critical_t(double freedom)
{
    static const double few[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
    size_t whole = (size_t)MAX(freedom + 1e-9, 1);
    if (whole <= COUNT_OF(few))
        return few[whole - 1];
    return 1.96 + 2.372 / freedom + 3.1 / (freedom * freedom);
}

/* Welch's test. A side with one trial is taken to vary as the other does. */
static double noise_margin(const struct estimate sides[SIDES])
{
    double variance = 0;
    double divisor = 0;
    double freedom = 0;
    for (enum side side = OLD; side < SIDES; side++) {
        double trials = (double)sides[side].trials;
        double deviation = sides[trials > 1 ? side : !side].deviation;
        double share = deviation * deviation / trials;
        variance += share;
        if (trials > 1)
            divisor += share * share / (trials - 1);
        else
            freedom = (double)sides[!side].trials - 1;
    }
    if (!(variance > 0))
        return variance;
    return critical_t(freedom > 0 ? freedom : variance * variance / divisor) * sqrt(variance);
}

static bool known_to_differ(const char *old, const char *new)
{
    return old && new &&strcmp(old, new) != 0;
}

static bool counted_differently(const struct comparison *comparison, size_t measure,
                                bool one_used_rusage)
{
    if (comparison->measures[OLD][measure] == NO_MEASURE ||
        comparison->measures[NEW][measure] == NO_MEASURE)
        return false;
    const struct measure *old =
        &comparison->sides[OLD]->measures[comparison->measures[OLD][measure]];
    const struct measure *new =
        &comparison->sides[NEW]->measures[comparison->measures[NEW][measure]];
    /* Without a formula, a metric may hold any event. */
    bool may_be_rusage = old->kind == KIND_METRIC ? !old->formula && !new->formula
                                                  : old->kind == KIND_EVENT && !old->is_value &&
                                                        !old->hardware && !old->nanoseconds;
    return old->conflicting || new->conflicting || (one_used_rusage && may_be_rusage) ||
           known_to_differ(old->source, new->source) ||
           known_to_differ(old->encoding, new->encoding) ||
           known_to_differ(old->formula_text, new->formula_text);
}

static bool has_other_source(const struct comparison *comparison, size_t measure,
                             const struct estimate sides[SIDES])
{
    bool one_used_rusage = (sides[OLD].notes ^ sides[NEW].notes) & NOTE_BIT(NOTE_RUSAGE);
    bool differs = counted_differently(comparison, measure, one_used_rusage);
    for (enum side side = OLD; side < SIDES; side++) {
        const struct measure *measures = comparison->sides[side]->measures;
        const struct measure *metric = &measures[comparison->measures[side][measure]];
        for (size_t i = 0; i < metric->input_count; i++)
            differs |= counted_differently(
                comparison, measure_find(&comparison->united, measures[metric->inputs[i]].name),
                one_used_rusage);
    }
    return differs;
}

static enum change_verdict judge(const struct comparison *comparison, size_t measure,
                                 const struct estimate sides[SIDES])
{
    double difference = (double)(sides[NEW].mean.number - sides[OLD].mean.number);
    if (!sides[OLD].has_region || !sides[NEW].has_region)
        return sides[NEW].has_region ? VERDICT_ADDED : VERDICT_REMOVED;
    if (sides[OLD].mean.partial || sides[NEW].mean.partial)
        return VERDICT_PARTIAL;
    if (isnan(difference))
        return VERDICT_UNMEASURED;
    if (has_other_source(comparison, measure, sides))
        return VERDICT_OTHER_SOURCE;
    if (difference == 0)
        return VERDICT_SAME;
    double margin = noise_margin(sides);
    if (isnan(margin))
        return VERDICT_UNTESTED;
    if (comparison->united.measures[measure].per_mille)
        margin = fmax(margin, PERCENTILE_RESOLUTION * (double)sides[OLD].mean.number);
    if (fabs(difference) <= margin)
        return VERDICT_NOISE;
    return difference > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
}

/* A report's CSV has nine digits of a metric or a mean; what lies beyond them is no change. */
static bool agree_as_written(amount old, amount new)
{
    bool whole = fabsl(old) < 1e18L && fabsl(new) < 1e18L && old == (amount)(int64_t)old &&
                 new == (amount)(int64_t) new;
    return !whole && fabsl(new - old) <= 3e-8L * fabsl(old);
}

struct change comparison_change(const struct comparison *comparison, const struct pairing *pairing,
                                const struct node *node, struct column_ref column)
{
    struct change change;
    for (enum side side = OLD; side < SIDES; side++)
        change.sides[side] = estimate(comparison, pairing, side, node, column);
    amount old = change.sides[OLD].mean.number;
    if (agree_as_written(old, change.sides[NEW].mean.number))
        change.sides[NEW].mean.number = old;
    amount new = change.sides[NEW].mean.number;
    change.percent = new == old ? 0 : (double)(100 * (new - old) / fabsl(old));
    change.verdict = judge(comparison, column.measure, change.sides);
    return change;
}

static void unite_measures(struct comparison *comparison)
{
    struct profile *united = &comparison->united;
    measures_add_built_in(united);
    for (enum side side = OLD; side < SIDES; side++) {
        for (size_t i = 0; i < comparison->sides[side]->measure_count; i++) {
            const struct measure *measure = &comparison->sides[side]->measures[i];
            if (!measure_is_known(measure))
                continue;
            size_t index = measure_add(united, measure->name, measure->kind);
            united->measures[index].nanoseconds |= measure->nanoseconds;
            united->measures[index].has_values = true;
        }
    }
    for (enum side side = OLD; side < SIDES; side++) {
        comparison->measures[side] =
            arena_alloc(united->arena, united->measure_count * sizeof(size_t));
        for (size_t i = 0; i < united->measure_count; i++)
            comparison->measures[side][i] =
                measure_find(comparison->sides[side], united->measures[i].name);
    }
}

static struct pairing *pairing_at(const struct profile *united, size_t index)
{
    return (struct pairing *)united->trees[index];
}

static void pair_tree(struct profile *united, enum side side, struct call_tree *tree)
{
    const char *program = tree->process.program;
    size_t index = 0;
    while (index < united->tree_count &&
           strcmp(united->trees[index]->process.program, program) != 0)
        index++;
    if (index == united->tree_count) {
        struct pairing *added = arena_alloc(united->arena, sizeof(*added));
        added->united.process.program = program;
        *ARENA_PUSH(united->arena, united->trees, united->tree_count) = &added->united;
    }
    struct pairing *pairing = pairing_at(united, index);
    pairing->programs[side] = program;
    *ARENA_PUSH(united->arena, pairing->trials[side], pairing->trial_counts[side]) = tree;
}

/* Where each side has just one program that the other lacks, they are two builds of it. */
static void pair_renamed_program(struct profile *united)
{
    size_t lone[SIDES] = {0};
    size_t lone_counts[SIDES] = {0};
    for (size_t i = 0; i < united->tree_count; i++) {
        for (enum side side = OLD; side < SIDES; side++) {
            if (!pairing_at(united, i)->programs[!side]) {
                lone[side] = i;
                lone_counts[side]++;
            }
        }
    }
    if (lone_counts[OLD] != 1 || lone_counts[NEW] != 1)
        return;
    const struct pairing *old = pairing_at(united, lone[OLD]);
    struct pairing *new = pairing_at(united, lone[NEW]);
    new->programs[OLD] = old->programs[OLD];
    new->trials[OLD] = old->trials[OLD];
    new->trial_counts[OLD] = old->trial_counts[OLD];
    united->trees[lone[OLD]] = united->trees[--united->tree_count];
}

amount comparison_weigh(const void *context, const struct call_tree *united,
                        const struct node *node, struct column_ref column)
{
    const struct comparison *comparison = context;
    amount old = estimate(comparison, pairing_of(united), OLD, node, column).mean.number;
    amount new = estimate(comparison, pairing_of(united), NEW, node, column).mean.number;
    if (isnan(old) || isnan(new))
        return isnan(old) ? new : old;
    return comparison->ranks_by_change ? fabsl(new - old) : MAX(old, new);
}

/* One trial's tree takes in the paths of the others, since a copy of it could be large. */
static void unite_paths(struct arena *arena, struct pairing *pairing)
{
    enum side host_side = pairing->trial_counts[OLD] > 0 ? OLD : NEW;
    struct call_tree *host = pairing->trials[host_side][0];
    size_t own_count = host->node_count;
    for (enum side side = OLD; side < SIDES; side++) {
        for (size_t i = side == host_side; i < pairing->trial_counts[side]; i++) {
            for (const struct node *node = pairing->trials[side][i]->root; node;
                 node = node_next(node)) {
                struct node *united = call_tree_node(arena, host, node->path, strlen(node->path));
                united->is_borrowed = united->order >= own_count;
            }
        }
    }
    const char *program = pairing->united.process.program;
    pairing->united = *host;
    pairing->united.process.program = program;
}

void comparison_build(struct comparison *comparison, const struct profile *old,
                      const struct profile *new, bool rank_by_change)
{
    *comparison = (struct comparison){
        .sides = {old, new},
        .ranks_by_change = rank_by_change,
        .united = {.arena = new->arena, .options.flat = new->options.flat, .repeats = 1},
    };
    struct profile *united = &comparison->united;
    unite_measures(comparison);
    for (enum side side = OLD; side < SIDES; side++) {
        for (size_t i = 0; i < comparison->sides[side]->tree_count; i++)
            pair_tree(united, side, comparison->sides[side]->trees[i]);
    }
    pair_renamed_program(united);
    for (size_t i = 0; i < united->tree_count; i++) {
        moved_constructs_rename(united->arena, pairing_at(united, i), &comparison->moves);
        unite_paths(united->arena, pairing_at(united, i));
    }
}
