#include "cli/profile/value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results/format.h"

static size_t find_measure(const struct profile *profile, const char *name)
{
    size_t measure = measure_find(profile, name);
    return measure == NO_MEASURE && strcasecmp(name, "time") == 0 ? MEASURE_TIME : measure;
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
    return column->measure == MEASURE_TIME ||
           (column->measure != NO_MEASURE && profile->measures[column->measure].kind == KIND_EVENT);
}

bool measure_is_known(const struct measure *measure)
{
    return measure->kind != KIND_METRIC || measure->formula_text || measure->has_values;
}

const char *column_ref_error(const struct profile *profile, const char *name)
{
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
    uint32_t rows = column.self ? sum->self_rows : sum->rows;
    if (rows == 0 && !sum->has_unseen)
        return (struct value){.number = NAN};
    return (struct value){
        .number = (column.self ? sum->self : sum->total) / (amount)profile->repeats,
        .scaled = sum->scaled,
        .partial = sum->partial || rows < node->rows,
    };
}

static struct value metric_value(const struct profile *profile, const struct node *node,
                                 size_t measure)
{
    const struct measure *metric = &profile->measures[measure];
    struct value value = {.number = NAN};
    if (!metric->formula) {
        if (node->rows == 1 && node->sums[measure].rows == 1)
            value.number = node->sums[measure].total;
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

amount node_call_column(const struct profile *profile, const struct node *node,
                        enum result_column column)
{
    amount value = NODE_CALL_COLUMN(node, column);
    return result_columns[column].merge_rule == MERGE_SUM ? value / (amount)profile->repeats
                                                          : value;
}

double node_coverage(const struct node *node, size_t measure)
{
    const struct sum *sum = &node->sums[measure];
    if (!sum->coverage)
        return NAN;
    /* A sum with a scaled part must not be rounded into one that looks exact. */
    double coverage = sum->coverage->covered / sum->coverage->weight;
    return sum->scaled && coverage > 0.999999 ? 0.999999 : coverage;
}

struct range node_range(const struct profile *profile, const struct node *node, enum level level,
                        size_t measure)
{
    const struct spread *spread = node->spreads[level];
    if (!spread || spread->measures[measure].count == 0 ||
        profile->measures[measure].kind == KIND_METRIC)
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
