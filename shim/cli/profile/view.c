#include "cli/profile/view.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/profile/completeness.h"

struct order {
    enum { BY_VALUE, BY_NAME, AS_MET } kind;
    struct column_ref column;
};

/* What is known of one tree's nodes, each by its order. */
struct node_ranking {
    const struct order *order;
    double *values; /* in the sorted column */
    bool *wanted;
    struct node **sorted; /* room for sorting */
};

static int compare_nodes(const void *left_item, const void *right_item, void *context)
{
    const struct node *left = *(const struct node *const *)left_item;
    const struct node *right = *(const struct node *const *)right_item;
    const struct node_ranking *ranking = context;
    const double *values = ranking->values;
    if (ranking->order->kind == BY_NAME)
        return strverscmp(left->region, right->region);
    if (ranking->order->kind == BY_VALUE && values[left->order] != values[right->order])
        return values[left->order] < values[right->order] ? 1 : -1;
    return (left->order > right->order) - (left->order < right->order);
}

static bool matches(const char *pattern, const char *text)
{
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

bool view_selects_program(const struct view_options *options, const char *program)
{
    for (size_t i = 0; i < options->program_count; i++) {
        if (matches(options->programs[i], program))
            return true;
    }
    return options->program_count == 0;
}

const char *view_lost_program(const struct profile *profile, const struct view_options *options)
{
    const char *gap = NULL;
    for (size_t i = 0; !gap && i < profile->result_count; i++) {
        EACH_PROCESS_OF (&profile->results[i], process) {
            if (!gap && !process->has_rows && process->program &&
                view_selects_program(options, process->program))
                gap = completeness_gap(profile, process->program);
        }
    }
    return gap;
}

bool view_selects_region(const struct view_options *options, const struct node *node)
{
    for (size_t i = 0; i < options->region_count; i++) {
        const char *pattern = options->regions[i];
        if (matches(pattern, node->region) || (pattern[0] == '/' && matches(pattern, node->path)))
            return true;
    }
    return options->region_count == 0;
}

bool view_selects_inside(const struct view_options *options, const struct node *node)
{
    while (node && !view_selects_region(options, node))
        node = node->parent;
    return node || options->region_count == 0;
}

const bool *view_tree_shown(struct arena *arena, const struct view_tree *tree)
{
    bool *shown = arena_alloc(arena, tree->tree->node_count * sizeof(*shown));
    for (size_t i = 0; i < tree->count; i++)
        shown[tree->nodes[i]->order] = true;
    return shown;
}

/* Relinks each node's children. */
static void sort_tree(const struct call_tree *tree, struct node_ranking *ranking)
{
    struct node **children = ranking->sorted;
    for (struct node *node = tree->root; node; node = node_next(node)) {
        size_t count = 0;
        for (struct node *child = node->first_child; child; child = child->next_sibling)
            children[count++] = child;
        qsort_r(children, count, sizeof(struct node *), compare_nodes, ranking);
        for (node->first_child = NULL; count > 0; count--) {
            children[count - 1]->next_sibling = node->first_child;
            node->first_child = children[count - 1];
        }
    }
}

/* Keeps the `top` largest of the wanted regions. */
static void keep_top(const struct call_tree *tree, struct node_ranking ranking, size_t top)
{
    size_t count = 0;
    for (struct node *node = tree->root; node; node = node_next(node)) {
        if (node->parent && ranking.wanted[node->order])
            ranking.sorted[count++] = node;
    }
    ranking.order = &(struct order){.kind = BY_VALUE};
    qsort_r(ranking.sorted, count, sizeof(struct node *), compare_nodes, &ranking);
    for (size_t i = top; i < count; i++)
        ranking.wanted[ranking.sorted[i]->order] = false;
}

/* Adds the regions around the wanted ones, and counts them all. */
static size_t want_parents(const struct call_tree *tree, bool wanted[])
{
    size_t count = 0;
    for (const struct node *node = tree->root; node; node = node_next(node)) {
        if (!wanted[node->order])
            continue;
        count++;
        for (const struct node *up = node->parent; up && !wanted[up->order];
             up = up->parent, count++)
            wanted[up->order] = true;
    }
    return count;
}

static double weigh(const struct view *view, const struct call_tree *tree, const struct node *node,
                    struct column_ref column)
{
    const struct view_options *options = view->options;
    return (double)(options->weigh ? options->weigh(options->weigh_context, tree, node, column)
                                   : node_working_value(view->profile, node, column).number);
}

static struct view_tree view_tree(const struct view *view, const struct call_tree *tree,
                                  struct node_ranking *ranking)
{
    const struct view_options *options = view->options;
    const struct column_ref column = ranking->order->column;
    bool *wanted = ranking->wanted;
    for (const struct node *node = tree->root; node; node = node_next(node)) {
        double value = weigh(view, tree, node, column);
        ranking->values[node->order] = isnan(value) ? -INFINITY : value;
        wanted[node->order] =
            (node->parent && wanted[node->parent->order]) || view_selects_region(options, node);
    }
    double least = weigh(view, tree, tree->root, (struct column_ref){column.measure, false}) *
                   options->min_percent / 100;
    size_t passed = 0;
    for (const struct node *node = tree->root; node; node = node_next(node)) {
        if ((options->depths && node->depth >= options->depths) ||
            (options->min_percent > 0 && ranking->values[node->order] < least))
            wanted[node->order] = false;
        passed += wanted[node->order] || !node->parent;
    }
    if (options->top)
        keep_top(tree, *ranking, options->top);
    size_t count = want_parents(tree, wanted);
    sort_tree(tree, ranking);

    struct view_tree shown = {
        .tree = tree,
        .nodes = arena_alloc(view->profile->arena, count * sizeof(const struct node *)),
        .past_top = options->top && passed > count ? passed - count : 0,
    };
    for (const struct node *node = tree->root; node; node = node_next(node)) {
        if (wanted[node->order])
            shown.nodes[shown.count++] = node;
    }
    return shown;
}

/* Programs with regions come first, and then the busiest. */
static int compare_programs(const void *left_item, const void *right_item, void *view)
{
    const struct call_tree *left = ((const struct view_tree *)left_item)->tree;
    const struct call_tree *right = ((const struct view_tree *)right_item)->tree;
    const struct column_ref time = {.measure = MEASURE_TIME};
    double left_time = fmax(weigh(view, left, left->root, time), 0);
    double right_time = fmax(weigh(view, right, right->root, time), 0);
    if ((left->node_count > 1) != (right->node_count > 1))
        return left->node_count > 1 ? -1 : 1;
    if (left_time != right_time)
        return left_time < right_time ? 1 : -1;
    return strcmp(left->process.program, right->process.program);
}

static int compare_numbers(long left, long right)
{
    return (left > right) - (left < right);
}

static int compare_units(const void *left_item, const void *right_item, void *context)
{
    const struct call_tree *left = ((const struct view_tree *)left_item)->tree;
    const struct call_tree *right = ((const struct view_tree *)right_item)->tree;
    int order = strverscmp(left->process.program, right->process.program);
    enum grouping by = *(const enum grouping *)context;
    if (order == 0 && by == BY_HOST)
        order = strverscmp(left->process.host, right->process.host);
    if (order == 0 && by != BY_RANK)
        order = strverscmp(left->process.run, right->process.run);
    if (order == 0)
        order = compare_numbers(left->process.rank, right->process.rank);
    if (order == 0)
        order = compare_numbers(left->process.result - right->process.result, 0);
    if (order == 0)
        order = compare_numbers(left->process.pid, right->process.pid);
    if (order == 0)
        order = compare_numbers(left->process.index, right->process.index);
    if (order == 0 && (left->thread_index < 0 || right->thread_index < 0))
        order = left->thread_index != right->thread_index
                    ? compare_numbers(right->thread_index, left->thread_index)
                    : strcmp(left->key, right->key);
    return order ? order : compare_numbers(left->thread_index, right->thread_index);
}

/* Commas between the slashes of pmu/.../ belong to the name. */
static size_t pattern_length(const char *list)
{
    size_t length = 0;
    for (bool inside = false; list[length] && (inside || list[length] != ','); length++)
        inside ^= list[length] == '/';
    return length;
}

static const char *mark_columns(const struct profile *profile, const char *list, bool chosen[])
{
    for (list += strspn(list, ", "); *list; list += strspn(list, ", ")) {
        size_t length = pattern_length(list);
        char *pattern = arena_strndup(profile->arena, list, length);
        for (list += length; pattern[length - 1] == ' ';)
            pattern[--length] = '\0';
        struct column_ref column;
        bool found = column_ref_parse(profile, pattern, &column);
        if (found)
            chosen[column.measure] = true;
        for (size_t i = 0; i < profile->measure_count; i++) {
            if (fnmatch(pattern, profile->measures[i].name, FNM_CASEFOLD) == 0)
                found = chosen[i] = true;
        }
        if (!found)
            return column_ref_error(profile, pattern);
    }
    return NULL;
}

static const char *choose_measures(struct view *view)
{
    const struct profile *profile = view->profile;
    const char *list = view->options->columns;
    bool *chosen = arena_alloc(profile->arena, profile->measure_count * sizeof(*chosen));
    const char *error = mark_columns(profile, list ? list : "*", chosen);
    for (enum measure_kind kind = KIND_BUILT_IN; kind <= KIND_METRIC; kind++) {
        for (size_t i = 0; i < profile->measure_count; i++) {
            const struct measure *measure = &profile->measures[i];
            if (measure->kind == kind && measure_is_known(measure) &&
                (chosen[i] || kind == KIND_BUILT_IN))
                *ARENA_PUSH(profile->arena, view->measures, view->measure_count) = i;
        }
    }
    for (size_t i = 0; i < view->measure_count; i++)
        view->has_percentiles |= profile->measures[view->measures[i]].per_mille != 0;
    struct column_ref value = {.measure = MEASURE_TIME};
    if (view->options->value && !column_ref_parse(profile, view->options->value, &value))
        return column_ref_error(profile, view->options->value);
    bool is_metric = profile->measures[value.measure].kind == KIND_METRIC;
    if (value.self || (is_metric && !view->options->draws_series))
        return "--value takes elapsed, time, calls or an event; in the table of --series, also a "
               "metric";
    view->value_measure = value.measure;
    return error;
}

static const char *choose_order(const struct view *view, struct order *order)
{
    const char *sort = view->options->sort;
    bool flat = view->profile->options.flat;
    const struct column_ref time = {flat ? MEASURE_TIME : MEASURE_ELAPSED, flat};
    *order = (struct order){BY_VALUE, time};
    if (!sort || column_ref_parse(view->profile, sort, &order->column))
        return NULL;
    *order = (struct order){strcasecmp(sort, "name") == 0 ? BY_NAME : AS_MET, time};
    return order->kind == BY_NAME || strcasecmp(sort, "order") == 0
               ? NULL
               : column_ref_error(view->profile, sort);
}

const char *view_build(struct view *view, struct profile *profile,
                       const struct view_options *options)
{
    *view = (struct view){.profile = profile, .options = options};
    view->series = profile->options.keep_intervals ? view : NULL;

    struct order order;
    const char *error = choose_measures(view);
    if (error || (error = choose_order(view, &order)))
        return error;

    size_t most_nodes = 0;
    for (size_t i = 0; i < profile->tree_count; i++)
        most_nodes = MAX(most_nodes, profile->trees[i]->node_count);
    struct arena scratch = {0};
    struct node_ranking ranking = {&order, arena_alloc(&scratch, most_nodes * sizeof(double)),
                                   arena_alloc(&scratch, most_nodes * sizeof(bool)),
                                   arena_alloc(&scratch, most_nodes * sizeof(struct node *))};
    for (size_t i = 0; i < profile->tree_count; i++) {
        if (!view_selects_program(options, profile->trees[i]->process.program))
            continue;
        struct view_tree shown = view_tree(view, profile->trees[i], &ranking);
        if (shown.count > 0)
            *ARENA_PUSH(profile->arena, view->trees, view->tree_count) = shown;
    }
    arena_release(&scratch);
    if (view->tree_count > 0 && profile->options.by == BY_PROGRAM)
        qsort_r(view->trees, view->tree_count, sizeof(*view->trees), compare_programs, view);
    else if (view->tree_count > 0)
        qsort_r(view->trees, view->tree_count, sizeof(*view->trees), compare_units,
                &profile->options.by);
    return NULL;
}
