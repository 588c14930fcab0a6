#include "cli/profile/value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "cli/profile/node_members.h"
#include "cli/profile/percentiles.h"
#include "results/format.h"

static size_t find_measure(const struct profile *profile, const char *name)
{
    size_t measure = measure_find(profile, name);
    if (measure != NO_MEASURE)
        return measure;
    measure = measure_find(profile, arena_join(profile->arena, STRINGS(name, "_ns")));
    return measure != NO_MEASURE && profile->measures[measure].nanoseconds ? measure : NO_MEASURE;
}

bool column_ref_parse(const struct profile *profile, const char *name, struct column_ref *column)
{
    *column = (struct column_ref){.measure = find_measure(profile, name)};
    if (column->measure != NO_MEASURE)
        return true;
    const char *dot = strrchr(name, '.');
    column->self = true;
    if (strcasecmp(name, "self") == 0)
        column->measure = MEASURE_TIME;
    else if (dot && strcasecmp(dot, RESULT_SELF_SUFFIX) == 0)
        column->measure =
            find_measure(profile, arena_strndup(profile->arena, name, (size_t)(dot - name)));
    return column->measure != NO_MEASURE && measure_has_self(profile->measures, column->measure);
}

bool measure_is_known(const struct measure *measure)
{
    return measure->kind != KIND_METRIC || measure->formula_text || measure->per_mille ||
           measure->has_values;
}

const char *column_ref_error(const struct profile *profile, const char *name)
{
    if (percentile_named(name) ||
        percentile_named(arena_join(profile->arena, STRINGS(name, "_ns"))))
        return arena_printf(profile->arena, "'%s' needs results of 'regionstat run --percentiles'",
                            name);
    const char *text = arena_printf(profile->arena, "the results have no column '%s', only ", name);
    for (size_t i = 0; i < profile->measure_count; i++) {
        if (measure_is_known(&profile->measures[i]))
            text = arena_printf(profile->arena, "%s%s%s", text, i > 0 ? ", " : "",
                                profile->measures[i].name);
    }
    return text;
}

static struct value summed_value(const struct profile *profile, const struct node *node,
                                 struct column_ref column)
{
    const struct sum *sum = &node->sums[column.measure];
    const struct sum_detail *detail = node_detail(node, column.measure);
    if (isnan(column.self ? sum->self : sum->total))
        return (struct value){.number = NAN};
    amount number =
        column.self ? sum->self + detail->self_excess : sum->total + detail->total_excess;
    if (column.measure == MEASURE_ELAPSED && profile->assumes_turns && node->extra)
        number += node->extra->turns_ns;
    return (struct value){
        .number = profile->repeats > 1 ? number / (amount)profile->repeats : number,
        .scaled = column.measure == MEASURE_ELAPSED ? node->notes & NOTE_BIT(NOTE_ESTIMATED)
                                                    : detail->scaled,
        .partial = column.self ? detail->self_is_partial : detail->total_is_partial,
    };
}

static struct value metric_value(const struct profile *profile, const struct node *node,
                                 size_t measure)
{
    const struct measure *metric = &profile->measures[measure];
    if (metric->per_mille)
        return node_percentile(node, measure, metric->per_mille);
    struct value value = {.number = NAN};
    if (!metric->formula) {
        if (node->rows == 1)
            value.number = node->sums[measure].total + node_detail(node, measure)->total_excess;
        return value;
    }
    double *variables = calloc(profile->measure_count, sizeof(*variables));
    if (!variables)
        return value;
    for (size_t i = 0; i < metric->input_count; i++) {
        struct value input =
            summed_value(profile, node, (struct column_ref){metric->inputs[i], false});
        variables[metric->inputs[i]] = (double)input.number;
        value.scaled |= input.scaled;
        value.partial |= input.partial;
    }
    if (!value.partial)
        value.number = formula_evaluate(metric->formula, variables);
    free(variables);
    return value;
}

struct value node_value(const struct profile *profile, const struct node *node,
                        struct column_ref column)
{
    if (profile->measures[column.measure].kind == KIND_METRIC)
        return metric_value(profile, node, column.measure);
    return summed_value(profile, node, column);
}

amount node_total(const struct profile *profile, const struct node *node, size_t measure)
{
    return node_value(profile, node, (struct column_ref){.measure = measure}).number;
}

amount node_upper_elapsed(const struct profile *profile, const struct node *node)
{
    return node_total(profile, node, MEASURE_ELAPSED) +
           (node->extra ? node->extra->turns_ns / (amount)profile->repeats : 0);
}

amount node_call_column(const struct profile *profile, const struct node *node,
                        enum result_column column)
{
    amount value = NODE_CALL_COLUMN(node, column);
    return result_columns[column].merge_rule == MERGE_SUM ? value / (amount)profile->repeats
                                                          : value;
}

struct value node_working_value(const struct profile *profile, const struct node *node,
                                struct column_ref column)
{
    struct value value = node_value(profile, node, column);
    const struct node_counts counts = node_counts(profile, node);
    /* In a part of a run, an idle thread may have begun earlier, and so be no call. */
    if (profile->options.by != BY_THREAD &&
        (column.measure == MEASURE_TIME ||
         (column.measure == MEASURE_CALLS && !profile->options.is_cut)))
        value.number -= column.measure == MEASURE_TIME ? counts.idle_ns : counts.idle_threads;
    return value;
}

struct node_counts node_counts(const struct profile *profile, const struct node *node)
{
    const struct node_extra *extra = node->extra;
    double repeats = (double)profile->repeats;
    if (extra && extra->has_members)
        return (struct node_counts){extra->threads / repeats, extra->ranks / repeats,
                                    extra->idle_threads / repeats, extra->idle_ns / repeats};
    if (node->rows == 0)
        return (struct node_counts){0};
    bool is_rank = profile->processes[profile->threads[node->first_thread].process].rank >= 0;
    return (struct node_counts){.threads = 1 / repeats, .ranks = is_rank / repeats};
}

double node_coverage(const struct profile *profile, const struct node *node, size_t measure)
{
    const struct sum_detail *detail = node_detail(node, measure);
    if (detail->weight == 0)
        return profile->measures[measure].has_coverage && !isnan(node->sums[measure].total) ? 1
                                                                                            : NAN;
    /* A sum with a scaled part must not be rounded into one that looks exact. */
    double coverage = detail->covered / detail->weight;
    return detail->scaled && coverage > 0.999999 ? 0.999999 : coverage;
}

static struct range range_of_one_thread(const struct profile *profile, const struct node *node,
                                        enum level level, size_t measure)
{
    double total = (double)(node->sums[measure].total + node_detail(node, measure)->total_excess);
    if (isnan(total) ||
        !(profile->processes[profile->threads[node->first_thread].process].levels & 1U << level))
        return (struct range){.min = NAN, .mean = NAN, .max = NAN};
    return (struct range){total, total, total, member_of_thread(profile, node->first_thread, level),
                          1};
}

struct range node_range(const struct profile *profile, const struct node *node, enum level level,
                        size_t measure)
{
    if (level == OVER_THREADS && measure == MEASURE_ELAPSED)
        measure = MEASURE_TIME;
    bool is_summed = profile->measures[measure].kind != KIND_METRIC;
    if (is_summed && !(node->extra && node->extra->has_members))
        return range_of_one_thread(profile, node, level, measure);
    const struct spread *spread = node_spread(node, level);
    if (!is_summed || !spread || spread->measures[measure].count == 0)
        return (struct range){.min = NAN, .mean = NAN, .max = NAN};
    const struct extremes *extremes = &spread->measures[measure];
    return (struct range){extremes->min, extremes->sum / extremes->count, extremes->max,
                          extremes->max_at, extremes->count};
}

const char *member_name(const struct profile *profile, const struct call_tree *tree,
                        enum level level, struct member member)
{
    struct arena *arena = profile->arena;
    const struct merged_process *process = &profile->processes[member.process];
    if (level == OVER_REPEATS) {
        const char *trial = process->result->trial ? process->result->trial : process->run;
        const char *number = strrchr(trial, '.');
        return number ? arena_printf(arena, "repeat %s", number + 1) : trial;
    }
    const char *rank = arena_printf(arena, "rank %ld", process->rank);
    if (level == OVER_RANKS)
        return rank;
    const char *thread = member.thread_index >= FIRST_FOLDED_INDEX
                             ? "a folded thread"
                             : arena_printf(arena, "thread %u", member.thread_index);
    if (tree->process_count <= profile->repeats)
        return thread;
    if (process->rank >= 0)
        return arena_printf(arena, "%s of %s", thread, rank);
    return arena_printf(arena, "%s of pid %ld", thread, process->pid);
}
