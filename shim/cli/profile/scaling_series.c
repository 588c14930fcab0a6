#include "cli/profile/scaling_series.h"

#include <math.h>
#include <stdlib.h>

#include "base/spelling.h"
#include "cli/profile/completeness.h"
#include "cli/profile/launches.h"
#include "results/format.h"

enum { NAMED_AT_MOST = 8 };

struct scaled_run {
    const struct call_tree *tree;
    double value;
    const char *other_labels; /* ", size=100" */
    bool splits;              /* by those: its program has runs that differ in nothing else */
};

static bool has_label(const struct scaling *scaling)
{
    for (size_t i = 0; i < scaling->profile->tree_count; i++) {
        if (*process_label(&scaling->profile->trees[i]->process, scaling->column))
            return true;
    }
    return false;
}

/* Without a label of that name, "ranks" and "threads" are counted. NaN if there is no value. */
static double value_of(const struct scaling *scaling, const struct call_tree *tree, bool is_label)
{
    const struct node_counts counts = node_counts(scaling->profile, tree->root);
    if (!is_label)
        return same_word(scaling->label, "ranks") ? counts.ranks
                                                  : counts.threads - counts.idle_threads;
    const char *text = process_label(&tree->process, scaling->column);
    char *end;
    double value = strtod(text, &end);
    return end > text && !end[strspn(end, BLANKS)] && isfinite(value) ? value : NAN;
}

static const char *other_labels(const struct scaling *scaling, const struct merged_process *process)
{
    const char *text = "";
    for (const struct label *label = process->labels;
         label < process->labels + process->label_count; label++) {
        if (*label->value && !same_word(label->column, scaling->column))
            text = arena_printf(scaling->profile->arena, "%s, %s=%s", text,
                                label->column + strlen(RESULT_LABEL_PREFIX), label->value);
    }
    return text;
}

/* A run that stopped early would pass for a speed-up. */
static const char *doubt_about_run(const struct profile *profile, const struct call_tree *tree)
{
    const struct profile run = completeness_run_alone(profile, tree->process.result);
    const char *gap = completeness_gap(&run, tree->process.program);
    if (gap)
        return gap;
    if (tree->root->notes & NOTE_BIT(NOTE_INCOMPLETE))
        return "it is incomplete";
    bool is_mixed = (tree->root->notes & NOTE_BIT(NOTE_MIXED)) ||
                    launches_find_mixed(&run, tree->process.program).result;
    return is_mixed ? "it is the sum of more than one launch" : NULL;
}

static size_t collect_runs(const struct scaling *scaling, const struct view_options *options,
                           struct findings *findings, struct scaled_run **runs)
{
    const struct profile *profile = scaling->profile;
    bool is_label = has_label(scaling);
    size_t count = 0;
    size_t left_out = 0;
    for (size_t i = 0; i < profile->tree_count; i++) {
        const struct call_tree *tree = profile->trees[i];
        double value = value_of(scaling, tree, is_label);
        if (!view_selects_program(options, tree->process.program) || (!is_label && value == 0))
            continue;
        const char *doubt =
            value > 0
                ? doubt_about_run(profile, tree)
                : arena_printf(profile->arena, "its label %s is no number above 0", scaling->label);
        if (!doubt)
            *ARENA_PUSH(profile->arena, *runs, count) =
                (struct scaled_run){tree, value, other_labels(scaling, &tree->process), false};
        else if (left_out++ < NAMED_AT_MOST)
            findings_add(profile->arena, findings, FINDING_WARNING,
                         "Not compared: %s in run %s, as %s.", tree->process.program,
                         tree->process.run, doubt);
    }
    if (left_out > NAMED_AT_MOST)
        findings_add(profile->arena, findings, FINDING_WARNING, "Not compared: %zu more.",
                     left_out - NAMED_AT_MOST);
    return count;
}

static int compare_series(const struct scaled_run *left, const struct scaled_run *right)
{
    int order = strcmp(left->tree->process.program, right->tree->process.program);
    return order || !left->splits ? order : strverscmp(left->other_labels, right->other_labels);
}

static int compare_runs(const void *left_item, const void *right_item)
{
    const struct scaled_run *left = left_item;
    const struct scaled_run *right = right_item;
    int order = compare_series(left, right);
    if (order == 0)
        order = (left->value > right->value) - (left->value < right->value);
    return order ? order : strverscmp(left->tree->process.run, right->tree->process.run);
}

/* In a grid of sizes and thread counts, each size is a series. A label that only goes along is not.
 */
static void split_by_other_labels(struct scaled_run runs[], size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool splits = false;
        for (end = first + 1; end < count && compare_series(&runs[first], &runs[end]) == 0; end++)
            splits |= runs[end].value == runs[end - 1].value &&
                      !text_equal(runs[end].other_labels, runs[end - 1].other_labels);
        for (size_t i = first; i < end; i++)
            runs[i].splits = splits;
    }
    qsort(runs, count, sizeof(*runs), compare_runs);
}

static struct scaling_series *make_series(struct arena *arena, const struct scaled_run runs[],
                                          size_t count)
{
    struct scaling_series *series = arena_alloc(arena, sizeof(*series));
    series->paths.process = runs->tree->process;
    series->title = arena_printf(arena, "%s%s", runs->tree->process.program,
                                 runs->splits ? runs->other_labels : "");
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || runs[i].value != runs[i - 1].value)
            ARENA_PUSH(arena, series->points, series->point_count)->value = runs[i].value;
        struct scaling_point *point = &series->points[series->point_count - 1];
        *ARENA_PUSH(arena, point->runs, point->run_count) = runs[i].tree;
    }
    return series;
}

const char *scaling_find_series(struct scaling *scaling, const struct view_options *options,
                                struct findings *findings)
{
    struct arena *arena = scaling->profile->arena;
    if (!has_label(scaling) && !same_word(scaling->label, "ranks") &&
        !same_word(scaling->label, "threads"))
        return arena_printf(
            arena,
            "no run has the label '%s'; give each its own, as in 'regionstat run --label %s=4'",
            scaling->label, scaling->label);
    if (!has_label(scaling) && saved_part_of(scaling->profile).processes)
        return arena_printf(arena,
                            "with --rank or --host, a run's %s cannot be counted; give each run a "
                            "label, as in 'regionstat run --label %s=4'",
                            scaling->label, scaling->label);
    struct scaled_run *runs = NULL;
    size_t count = collect_runs(scaling, options, findings, &runs);
    if (count > 0) {
        qsort(runs, count, sizeof(*runs), compare_runs);
        split_by_other_labels(runs, count);
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_series(&runs[first], &runs[end]) == 0)
            end++;
        if (runs[first].value != runs[end - 1].value)
            *ARENA_PUSH(arena, scaling->series, scaling->series_count) =
                make_series(arena, runs + first, end - first);
    }
    if (scaling->series_count > 0)
        return NULL;
    return arena_printf(arena, "--scaling needs runs of one program at two or more values of '%s'",
                        scaling->label);
}
