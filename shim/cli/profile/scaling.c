#include "cli/profile/scaling.h"

#include <math.h>
#include <stdlib.h>

#include "base/spelling.h"
#include "cli/profile/percentiles.h"
#include "cli/profile/scaling_series.h"
#include "results/format.h"

/* However badly a region scales, it matters little under this share of the last point's time. */
#define SMALL_SHARE 0.01

struct value scaling_value(const struct scaling *scaling, const struct scaling_point *point,
                           const struct node *path, struct column_ref column)
{
    if (scaling->profile->measures[column.measure].per_mille)
        return trees_percentile(scaling->profile, point->runs, point->run_count, path->path,
                                column.measure);
    struct value mean = {0};
    size_t entered = 0;
    for (size_t i = 0; i < point->run_count; i++) {
        const struct node *node = call_tree_find(point->runs[i], path->path, strlen(path->path));
        if (!node)
            continue;
        struct value value = node_value(scaling->profile, node, column);
        mean = (struct value){mean.number + value.number, mean.scaled || value.scaled,
                              mean.partial || value.partial};
        entered++;
    }
    /* A run that never entered the region counted nothing there, and has no value for a metric. */
    bool is_metric = scaling->profile->measures[column.measure].kind == KIND_METRIC;
    mean.number =
        entered > 0 ? mean.number / (amount)(is_metric ? entered : point->run_count) : NAN;
    return mean;
}

struct scaling_cell scaling_cell(const struct scaling *scaling, const struct scaling_series *series,
                                 size_t point, const struct node *path)
{
    const struct column_ref elapsed = {.measure = MEASURE_ELAPSED};
    const struct value base = scaling_value(scaling, series->points, path, elapsed);
    struct scaling_cell cell = {scaling_value(scaling, &series->points[point], path, elapsed), NAN,
                                NAN};
    if (base.number > 0 && cell.elapsed.number > 0 && !base.partial && !cell.elapsed.partial) {
        cell.speedup = (double)(base.number / cell.elapsed.number);
        cell.efficiency = cell.speedup * series->points->value / series->points[point].value;
    }
    return cell;
}

/* Filters go by a region's largest value at any point. */
static amount weigh(const void *scaling, const struct call_tree *paths, const struct node *path,
                    struct column_ref column)
{
    const struct scaling_series *series = (const struct scaling_series *)paths;
    amount most = NAN;
    for (size_t i = 0; i < series->point_count; i++)
        most = fmaxl(most, scaling_value(scaling, &series->points[i], path, column).number);
    return most;
}

struct judged_row {
    const struct node *path;
    enum { IS_NEW, MATTERS, IS_SMALL, HAS_NO_SPEEDUP, IS_ROOT } tier;
    double merit; /* the lowest comes first in its tier */
};

static int compare_rows(const void *left_item, const void *right_item)
{
    const struct judged_row *left = left_item;
    const struct judged_row *right = right_item;
    if (left->tier != right->tier)
        return left->tier < right->tier ? -1 : 1;
    if (left->merit < right->merit || left->merit > right->merit)
        return left->merit < right->merit ? -1 : 1;
    return strverscmp(left->path->path, right->path->path);
}

static struct judged_row judge_row(const struct scaling *scaling,
                                   const struct scaling_series *series, const struct node *path,
                                   amount least_that_matters)
{
    const struct scaling_cell cell = scaling_cell(scaling, series, series->point_count - 1, path);
    bool matters = cell.elapsed.number >= least_that_matters;
    if (!path->parent)
        return (struct judged_row){path, IS_ROOT, 0};
    /* Work that the base did not have, such as messages between ranks, scales worst of all. */
    if (matters && !(scaling_cell(scaling, series, 0, path).elapsed.number > 0))
        return (struct judged_row){path, IS_NEW, -(double)cell.elapsed.number};
    if (isnan(cell.efficiency))
        return (struct judged_row){path, HAS_NO_SPEEDUP, 0};
    return (struct judged_row){path, matters ? MATTERS : IS_SMALL, cell.efficiency};
}

static void sort_worst_first(const struct scaling *scaling, struct scaling_series *series)
{
    size_t last = series->point_count - 1;
    amount whole = scaling_cell(scaling, series, last, series->paths.root).elapsed.number;
    struct judged_row *rows =
        arena_alloc(scaling->profile->arena, series->row_count * sizeof(*rows));
    for (size_t i = 0; i < series->row_count; i++)
        rows[i] = judge_row(scaling, series, series->rows[i], SMALL_SHARE * whole);
    qsort(rows, series->row_count, sizeof(*rows), compare_rows);
    for (size_t i = 0; i < series->row_count; i++)
        series->rows[i] = rows[i].path;
}

/* Returns the most runs at any point. */
static size_t unite_paths(struct arena *arena, struct scaling_series *series)
{
    size_t most = 0;
    for (const struct scaling_point *point = series->points;
         point < series->points + series->point_count; point++) {
        most = point->run_count > most ? point->run_count : most;
        for (size_t i = 0; i < point->run_count; i++) {
            for (const struct node *node = point->runs[i]->root; node; node = node_next(node))
                call_tree_node(arena, &series->paths, node->path, strlen(node->path))->notes |=
                    node->notes;
        }
    }
    return most;
}

/* A view of the series' paths applies the filters, and puts the programs in order. */
static void choose_rows(struct scaling *scaling, const struct view_options *filters)
{
    struct profile united = *scaling->profile;
    united.options.by = BY_PROGRAM;
    united.tree_count = 0;
    for (size_t i = 0; i < scaling->series_count; i++)
        *ARENA_PUSH(united.arena, united.trees, united.tree_count) = &scaling->series[i]->paths;
    struct view_options options = *filters;
    options.weigh = weigh;
    options.weigh_context = scaling;
    struct view view;
    (void)view_build(&view, &united, &options); /* the same options have made a view before */
    scaling->series_count = view.tree_count;
    for (size_t i = 0; i < view.tree_count; i++) {
        struct scaling_series *series = scaling->series[i] =
            (struct scaling_series *)view.trees[i].tree;
        series->rows = view.trees[i].nodes;
        series->row_count = view.trees[i].count;
        if (!options.sort)
            sort_worst_first(scaling, series);
    }
}

const char *scaling_build(struct view *view, const char *label)
{
    struct arena *arena = view->profile->arena;
    struct scaling *scaling = arena_alloc(arena, sizeof(*scaling));
    scaling->profile = view->profile;
    scaling->label =
        word_after(label, RESULT_LABEL_PREFIX) ? label + strlen(RESULT_LABEL_PREFIX) : label;
    scaling->column = arena_printf(arena, RESULT_LABEL_PREFIX "%s", scaling->label);
    const char *error = scaling_find_series(scaling, view->options, &view->findings);
    if (error)
        return error;
    size_t most_runs = 0;
    for (size_t i = 0; i < scaling->series_count; i++) {
        size_t runs = unite_paths(arena, scaling->series[i]);
        most_runs = runs > most_runs ? runs : most_runs;
    }
    if (most_runs > 1)
        findings_add(arena, &view->findings, FINDING_REMARK,
                     "Runs with the same %s are averaged, up to %zu of them.", scaling->label,
                     most_runs);
    if (view->profile->options.is_cut || view->profile->saved_part.time)
        findings_add(arena, &view->findings, FINDING_WARNING,
                     "The runs are cut at the same time, not after the same work, so a speed-up "
                     "holds only for a region that lies within the window in every run.");
    choose_rows(scaling, view->options);
    view->scaling = scaling;
    return scaling->series_count > 0 ? NULL : "no region passes the filters";
}
