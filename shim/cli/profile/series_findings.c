#include "cli/profile/series_findings.h"

#include <stdlib.h>
#include <sys/param.h>

#include "cli/profile/curve.h"
#include "cli/profile/spell.h"

enum { NAMED_AT_MOST = 5 };
/* A region under this share of its program's time is not worth a sentence. */
#define LEAST_SHARE 0.01
/* Of a change in time, so that a steady change in CPU time explains it. */
#define LEAST_CPU_SHARE 0.1
/* A cut that falls further from where it was asked for, as a share of what is left, is warned of.
 */
#define NOTABLE_MISS 0.1

static const struct column_ref time_column = {.measure = MEASURE_TIME};

void findings_about_window(const struct profile *profile, struct findings *findings)
{
    const struct merge_options *options = &profile->options;
    if (!options->is_cut)
        return;
    struct interval shown = profile->shown;
    struct interval asked = {
        MAX(options->from_ns, profile->recorded.start),
        MIN(options->to_ns ? options->to_ns : INT64_MAX, profile->recorded.end)};
    double miss = (double)MAX(llabs(shown.start - asked.start), llabs(shown.end - asked.end));
    if (miss > NOTABLE_MISS * (double)(shown.end - shown.start))
        findings_add(profile->arena, findings, FINDING_WARNING,
                     "A run can be cut only where an interval ends, so this is from %s to %s.",
                     spell_time(profile->arena, shown.start),
                     spell_time(profile->arena, shown.end));
    size_t present = 0;
    for (size_t i = 0; i < profile->process_count; i++)
        present += profile->processes[i].first_of_trial == i;
    if (profile->repeats > 1 && present < profile->repeats)
        findings_add(
            profile->arena, findings, FINDING_WARNING,
            "Nothing is in the window in %zu of the %zu repeats, which the means take as 0.",
            profile->repeats - present, profile->repeats);
    findings_add(profile->arena, findings, FINDING_REMARK,
                 "Absent, as they are not kept by interval: the shortest and the longest call, "
                 "percentiles and samples.");
}

struct change {
    const struct call_tree *tree;
    const struct node *node;
    struct trend trend;
    double weight; /* the time that it gains or loses */
};

struct survey {
    const struct profile *profile;
    struct arena scratch;
    struct change *changes;
    size_t count;
    bool has_judged;
};

static struct trend trend_per_call(struct survey *survey, const struct change *change,
                                   const struct node *node, struct column_ref column)
{
    struct curve curve = curve_make(&survey->scratch, survey->profile, change->tree, node, column,
                                    PER_CALL, change->node);
    struct trend trend = curve_trend(&curve);
    arena_rewind(&survey->scratch, (struct arena_mark){0});
    return trend;
}

/* The innermost region that has over half of the change. */
static const struct node *source_of(struct survey *survey, const struct change *change)
{
    const struct node *source = change->node;
    for (const struct node *child = source->first_child; child;) {
        struct trend part = trend_per_call(survey, change, child, time_column);
        bool has_most = (part.last - part.first) / (change->trend.last - change->trend.first) > 0.5;
        source = has_most ? child : source;
        child = has_most ? child->first_child : child->next_sibling;
    }
    return source;
}

static void survey_tree(struct survey *survey, const struct view_tree *shown)
{
    const struct profile *profile = survey->profile;
    double whole = (double)node_working_value(profile, shown->tree->root, time_column).number;
    uint32_t told_depth = UINT32_MAX; /* of a region around, whose sentence is enough */
    for (size_t i = 0; i < shown->count; i++) {
        struct change change = {.tree = shown->tree, .node = shown->nodes[i]};
        double time = (double)node_total(profile, change.node, MEASURE_TIME);
        told_depth = change.node->depth <= told_depth ? UINT32_MAX : told_depth;
        if (told_depth != UINT32_MAX || !(time >= LEAST_SHARE * whole) ||
            !curve_has_calls(change.node))
            continue;
        struct trend trend = change.trend =
            trend_per_call(survey, &change, change.node, time_column);
        survey->has_judged |= trend.is_judged;
        if (!trend.is_steady)
            continue;
        told_depth = change.node->depth;
        change.weight = time * fabs(trend.last - trend.first) / (trend.last + trend.first);
        *ARENA_PUSH(profile->arena, survey->changes, survey->count) = change;
    }
}

/* On a busy machine, more work is also more waiting. That is not what this means. */
static bool is_waiting(struct survey *survey, const struct change *change)
{
    const struct column_ref column = {.measure = measure_find(survey->profile, "task-clock")};
    if (column.measure == NO_MEASURE)
        return false;
    struct trend cpu = trend_per_call(survey, change, change->node, column);
    double share = (cpu.last - cpu.first) / (change->trend.last - change->trend.first);
    return share < (cpu.is_steady ? LEAST_CPU_SHARE : 0.5);
}

static const char *name_of(const struct profile *profile, const struct node *node)
{
    return profile->options.flat ? node->region : node->path;
}

static void tell(struct survey *survey, const struct change *change, bool names_tree,
                 struct findings *findings)
{
    const struct profile *profile = survey->profile;
    struct arena *arena = profile->arena;
    const struct trend *trend = &change->trend;
    const struct node *source = source_of(survey, change);
    findings_add(
        arena, findings, FINDING_REMARK,
        "%s%s%s gets %s: %s a call in the first third, and %s in the last (%+.0f%%).%s%s",
        name_of(profile, change->node), names_tree ? " of " : "",
        names_tree ? view_tree_title(profile, change->tree) : "",
        trend->last > trend->first ? "slower" : "faster", spell_time(arena, trend->first),
        spell_time(arena, trend->last), 100 * (trend->last / trend->first - 1),
        source != change->node ? arena_printf(arena, " Most of that is in %s.", source->path) : "",
        is_waiting(survey, change)
            ? " Most of the change is time off the CPU: waiting, or a busy machine."
            : "");
}

static int compare_changes(const void *left_item, const void *right_item)
{
    double left = ((const struct change *)left_item)->weight;
    double right = ((const struct change *)right_item)->weight;
    return (left < right) - (left > right);
}

void findings_about_trends(const struct view *series, struct findings *findings)
{
    struct survey survey = {.profile = series->profile};
    struct arena *arena = series->profile->arena;
    for (size_t i = 0; i < series->tree_count; i++)
        survey_tree(&survey, &series->trees[i]);
    if (survey.count > 0)
        qsort(survey.changes, survey.count, sizeof(*survey.changes), compare_changes);
    for (size_t i = 0; i < MIN(survey.count, NAMED_AT_MOST); i++)
        tell(&survey, &survey.changes[i], series->tree_count > 1, findings);
    if (survey.count > NAMED_AT_MOST)
        findings_add(
            arena, findings, FINDING_REMARK, "The time per call also changes steadily in %s.",
            spell_plural(arena, survey.count - NAMED_AT_MOST, "more region", "more regions"));
    if (survey.count == 0)
        findings_add(
            arena, findings, FINDING_REMARK, "%s",
            survey.has_judged
                ? "No region gets steadily slower or faster, by 10% or more a call."
                : "No region is entered in enough intervals (8) to tell whether it gets slower.");
    arena_release(&survey.scratch);
}
