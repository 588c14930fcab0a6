#include <stdlib.h>

#include "cli/profile/curve.h"
#include "cli/render/series.h"
#include "results/format.h"

struct region_size {
    double time_ns;
    size_t numbers;
};

static int compare_sizes(const void *left_item, const void *right_item)
{
    double left = ((const struct region_size *)left_item)->time_ns;
    double right = ((const struct region_size *)right_item)->time_ns;
    return (left < right) - (left > right);
}

static double time_of(const struct profile *profile, const struct node *node)
{
    return fmax((double)node_total(profile, node, MEASURE_TIME), 0);
}

static double least_time_that_fits(const struct view *series, size_t most_numbers)
{
    struct arena scratch = {0};
    struct region_size *sizes = NULL;
    size_t count = 0;
    for (const struct view_tree *shown = series->trees; shown < series->trees + series->tree_count;
         shown++) {
        for (size_t i = 0; i < shown->count; i++) {
            struct region_size *size = ARENA_PUSH(&scratch, sizes, count);
            size->time_ns = time_of(series->profile, shown->nodes[i]);
            EACH_INTERVAL_OF (shown->nodes[i], part)
                size->numbers += 2 * series->measure_count;
        }
    }
    if (count > 0)
        qsort(sizes, count, sizeof(*sizes), compare_sizes);
    size_t fitting = 0;
    for (; fitting < count && sizes[fitting].numbers <= most_numbers; fitting++)
        most_numbers -= sizes[fitting].numbers;
    double least = fitting < count ? sizes[fitting].time_ns + 1 : 0;
    arena_release(&scratch);
    return least;
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp((*(const struct call_tree *const *)left)->key,
                  (*(const struct call_tree *const *)right)->key);
}

struct series_json series_json_begin(const struct view *view, size_t most_numbers)
{
    struct series_json series = {.view = view->series};
    if (!series.view)
        return series;
    const struct profile *profile = series.view->profile;
    size_t size = profile->tree_count * sizeof(const struct call_tree *);
    series.trees = memcpy(arena_alloc(profile->arena, size), profile->trees, size);
    qsort(series.trees, profile->tree_count, sizeof(const struct call_tree *), compare_keys);
    series.least_time_ns = least_time_that_fits(series.view, most_numbers);
    return series;
}

static void add_values(struct json *json, const char *key, const struct profile *profile,
                       const struct node *node, struct column_ref column)
{
    json_open(json, key, '[');
    EACH_INTERVAL_OF (node, part) {
        struct value value = node_value(profile, &part->node, column);
        json_number(json, NULL, isfinite(value.number) ? value.number : NAN);
    }
    json_close(json, ']');
}

static void add_trend(struct json *json, const struct profile *profile,
                      const struct call_tree *tree, const struct node *node)
{
    static struct arena scratch;
    const struct curve curve =
        curve_make(&scratch, profile, tree, node, (struct column_ref){.measure = MEASURE_TIME},
                   PER_CALL, node);
    const struct trend trend = curve_trend(&curve);
    json_open(json, "time_per_call", '{');
    json_number(json, "first_third", trend.first);
    json_number(json, "last_third", trend.last);
    json_flag(json, "steady", trend.is_steady);
    json_close(json, '}');
    arena_rewind(&scratch, (struct arena_mark){0});
}

void series_json_add(const struct series_json *series, struct json *json,
                     const struct call_tree *tree, const struct node *node)
{
    if (!series->view)
        return;
    const struct profile *profile = series->view->profile;
    const struct call_tree **found = bsearch(&tree, series->trees, profile->tree_count,
                                             sizeof(const struct call_tree *), compare_keys);
    node = found ? call_tree_find(*found, node->path, strlen(node->path)) : NULL;
    if (!node || !node_intervals(node) || time_of(profile, node) < series->least_time_ns)
        return;
    const struct interval *times = (*found)->timeline->intervals;
    json_open(json, "series", '{');
    for (int is_end = 0; is_end <= 1; is_end++) {
        json_open(json, is_end ? RESULT_INTERVAL_END : RESULT_INTERVAL_START, '[');
        EACH_INTERVAL_OF (node, part)
            json_number(json, NULL, is_end ? times[part->place].end : times[part->place].start);
        json_close(json, ']');
    }
    if (profile->repeats > 1) {
        json_open(json, "running", '[');
        EACH_INTERVAL_OF (node, part)
            json_number(json, NULL, series_running_share(profile, times[part->place]));
        json_close(json, ']');
    }
    json_open(json, "values", '{');
    for (size_t i = 0; i < series->view->measure_count; i++) {
        size_t measure = series->view->measures[i];
        json_open(json, profile->measures[measure].name, '{');
        add_values(json, "total", profile, node, (struct column_ref){measure, false});
        if (measure_has_self(profile->measures, measure))
            add_values(json, "self", profile, node, (struct column_ref){measure, true});
        json_close(json, '}');
    }
    json_close(json, '}');
    if (curve_has_calls(node))
        add_trend(json, profile, *found, node);
    json_close(json, '}');
}
