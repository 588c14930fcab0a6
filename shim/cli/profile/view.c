#include "cli/profile/view.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "results/format.h"

enum { NAMED_RUNS_AT_MOST = 3 };

struct order {
    enum { BY_VALUE, BY_NAME, AS_MET } kind;
    struct selector selector;
};

struct entry {
    amount value;
    struct node *node;
    bool wanted;
};

static int compare_entries(const void *left_item, const void *right_item, void *context)
{
    const struct entry *left = left_item;
    const struct entry *right = right_item;
    const struct order *order = context;
    if (order->kind == BY_NAME)
        return strverscmp(left->node->region, right->node->region);
    if (order->kind == BY_VALUE && left->value != right->value)
        return left->value < right->value ? 1 : -1;
    return (left->node->order > right->node->order) - (left->node->order < right->node->order);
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
        const struct result *result = &profile->results[i];
        if (!result->merged && result->program && view_selects_program(options, result->program))
            gap = findings_gap(profile, result->program);
    }
    return gap;
}

static bool selects_region(const struct view_options *options, const struct node *node)
{
    for (size_t i = 0; i < options->region_count; i++) {
        const char *pattern = options->regions[i];
        if (matches(pattern, node->region) || (pattern[0] == '/' && matches(pattern, node->path)))
            return true;
    }
    return options->region_count == 0;
}

/* Relinks each node's children. `entries` has one for each node, by its order. */
static void sort_tree(const struct group *group, const struct entry entries[],
                      struct entry children[], struct order *order)
{
    for (struct node *node = group->root; node; node = node_next(node)) {
        size_t count = 0;
        for (const struct node *child = node->first_child; child; child = child->next_sibling)
            children[count++] = entries[child->order];
        qsort_r(children, count, sizeof(*children), compare_entries, order);
        for (node->first_child = NULL; count > 0; count--) {
            children[count - 1].node->next_sibling = node->first_child;
            node->first_child = children[count - 1].node;
        }
    }
}

/* Keeps the `top` largest of the wanted regions. */
static void keep_top(const struct group *group, struct entry entries[], struct entry ranked[],
                     size_t top)
{
    size_t count = 0;
    for (size_t i = 1; i < group->node_count; i++) {
        if (entries[i].wanted)
            ranked[count++] = entries[i];
    }
    qsort_r(ranked, count, sizeof(*ranked), compare_entries, &(struct order){.kind = BY_VALUE});
    for (size_t i = top; i < count; i++)
        entries[ranked[i].node->order].wanted = false;
}

/* Adds the regions around the wanted ones, and counts them all. A parent precedes its children. */
static size_t want_parents(struct entry entries[], size_t count)
{
    size_t wanted = 0;
    for (size_t i = count; i-- > 0;) {
        if (entries[i].wanted && entries[i].node->parent)
            entries[entries[i].node->parent->order].wanted = true;
        wanted += entries[i].wanted;
    }
    return wanted;
}

/* `entries` has room for twice the nodes: the second half is for sorting. */
static struct view_group view_group(struct entry entries[], const struct view *view,
                                    const struct group *group, struct order *order)
{
    const struct profile *profile = view->profile;
    const struct view_options *options = view->options;
    struct entry *spare = entries + group->node_count;
    for (struct node *node = group->root; node; node = node_next(node)) {
        amount value = node_value(profile, node, order->selector).number;
        bool inside_match = node->parent && entries[node->parent->order].wanted;
        entries[node->order] = (struct entry){isnan(value) ? -INFINITY : value, node,
                                              inside_match || selects_region(options, node)};
    }
    amount least =
        node_total(profile, group->root, order->selector.measure) * options->min_percent / 100;
    size_t wanted = 0;
    for (size_t i = 0; i < group->node_count; i++) {
        if ((options->depths && entries[i].node->depth >= options->depths) ||
            (options->min_percent > 0 && entries[i].value < least))
            entries[i].wanted = false;
        wanted += entries[i].wanted || i == 0;
    }
    if (options->top)
        keep_top(group, entries, spare, options->top);
    size_t count = want_parents(entries, group->node_count);
    sort_tree(group, entries, spare, order);

    struct view_group shown = {
        .group = group,
        .nodes = arena_alloc(profile->arena, count * sizeof(const struct node *)),
        .past_top = options->top && wanted > count ? wanted - count : 0,
    };
    for (const struct node *node = group->root; node; node = node_next(node)) {
        if (entries[node->order].wanted)
            shown.nodes[shown.count++] = node;
    }
    return shown;
}

/* Programs with regions come first, and then the busiest. */
static int compare_programs(const void *left_item, const void *right_item)
{
    const struct group *left = ((const struct view_group *)left_item)->group;
    const struct group *right = ((const struct view_group *)right_item)->group;
    amount left_time = left->root->tallies[MEASURE_TIME].total;
    amount right_time = right->root->tallies[MEASURE_TIME].total;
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
    const struct group *left = ((const struct view_group *)left_item)->group;
    const struct group *right = ((const struct view_group *)right_item)->group;
    int order = strverscmp(left->process.program, right->process.program);
    if (order == 0 && *(const enum grouping *)context != BY_RANK)
        order = strverscmp(left->process.run, right->process.run);
    if (order == 0)
        order = compare_numbers(left->process.rank, right->process.rank);
    if (order == 0)
        order = compare_numbers(left->process.result - right->process.result, 0);
    if (order == 0)
        order = compare_numbers(left->process.pid, right->process.pid);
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
        struct selector selector;
        bool found = selector_parse(profile, pattern, &selector);
        if (found)
            chosen[selector.measure] = true;
        for (size_t i = 0; i < profile->measure_count; i++) {
            if (fnmatch(pattern, profile->measures[i].name, FNM_CASEFOLD) == 0)
                found = chosen[i] = true;
        }
        if (!found)
            return selector_complaint(profile, pattern);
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
    struct selector value = {.measure = MEASURE_TIME};
    if (view->options->value && !selector_parse(profile, view->options->value, &value))
        return selector_complaint(profile, view->options->value);
    if (value.self || profile->measures[value.measure].kind == KIND_METRIC)
        return "--value takes time, calls or an event";
    view->value_measure = value.measure;
    return error;
}

static const char *choose_order(const struct view *view, struct order *order)
{
    const char *sort = view->options->sort;
    const struct selector time = {MEASURE_TIME, view->profile->options.flat};
    *order = (struct order){BY_VALUE, time};
    if (!sort || selector_parse(view->profile, sort, &order->selector))
        return NULL;
    *order = (struct order){strcasecmp(sort, "name") == 0 ? BY_NAME : AS_MET, time};
    return order->kind == BY_NAME || strcasecmp(sort, "order") == 0
               ? NULL
               : selector_complaint(view->profile, sort);
}

const char *view_build(struct view *view, struct profile *profile,
                       const struct view_options *options)
{
    *view = (struct view){.profile = profile, .options = options};

    struct order order;
    const char *error = choose_measures(view);
    if (error || (error = choose_order(view, &order)))
        return error;

    size_t most_nodes = 0;
    for (size_t i = 0; i < profile->group_count; i++)
        most_nodes = MAX(most_nodes, profile->groups[i]->node_count);
    struct arena scratch = {0};
    struct entry *entries = arena_alloc(&scratch, 2 * most_nodes * sizeof(*entries));
    for (size_t i = 0; i < profile->group_count; i++) {
        if (!view_selects_program(options, profile->groups[i]->process.program))
            continue;
        struct view_group shown = view_group(entries, view, profile->groups[i], &order);
        if (shown.count > 0)
            *ARENA_PUSH(profile->arena, view->groups, view->group_count) = shown;
    }
    arena_release(&scratch);
    if (view->group_count > 0 && profile->options.by == BY_PROGRAM)
        qsort(view->groups, view->group_count, sizeof(*view->groups), compare_programs);
    else if (view->group_count > 0)
        qsort_r(view->groups, view->group_count, sizeof(*view->groups), compare_units,
                &profile->options.by);
    return NULL;
}

const char *view_owner_title(const struct profile *profile, const struct process *process)
{
    struct arena *arena = profile->arena;
    enum grouping by = profile->options.by;
    const char *title = process->program;
    if (by == BY_PROGRAM)
        return title;
    if (by == BY_RUN) {
        title = arena_printf(arena, "%s, run %s", title, process->run);
        for (size_t i = 0; i < process->label_count; i++)
            title = arena_printf(arena, "%s, %s=%s", title,
                                 process->labels[i].column + strlen(RESULT_LABEL_PREFIX),
                                 process->labels[i].value);
        return title;
    }
    if (process->rank >= 0)
        title = arena_printf(arena, "%s, rank %ld", title, process->rank);
    if (by != BY_RANK)
        title = arena_printf(arena, "%s, pid %ld on %s", title, process->pid, process->host);
    return title;
}

const char *view_thread_title(const struct profile *profile, const struct group *group)
{
    return arena_printf(profile->arena, "thread %ld (%s)", group->thread_index, group->thread);
}

const char *view_group_title(const struct profile *profile, const struct group *group)
{
    const char *owner = view_owner_title(profile, &group->process);
    if (profile->options.by != BY_THREAD)
        return owner;
    return arena_printf(profile->arena, "%s, %s", owner, view_thread_title(profile, group));
}

static const char *runs_title(const struct profile *profile)
{
    struct arena *arena = profile->arena;
    const char *names = "";
    size_t runs = 0;
    const char *repeated = NULL;
    for (size_t i = 0; !repeated && i < profile->result_count; i++)
        repeated = profile->results[i].repeat_of;
    if (repeated && profile->repeats > 1)
        return arena_printf(arena, "run %s, mean of %zu repeats", repeated, profile->repeats);
    if (repeated && profile->options.by == BY_TRIAL &&
        !text_equal(profile->results[0].trial, profile->results[profile->result_count - 1].trial))
        return arena_printf(arena, "the repeats of run %s", repeated);
    const char *last = NULL;
    for (size_t i = 0; i < profile->process_count + profile->result_count; i++) {
        const char *run = i < profile->process_count ? profile->processes[i].run : NULL;
        if (profile->process_count == 0)
            run = profile->results[i].run;
        if (!run || !*run || text_equal(run, last))
            continue;
        last = run;
        if (runs++ < NAMED_RUNS_AT_MOST)
            names = arena_printf(arena, "%s%s%s", names, *names ? ", " : "", run);
    }
    if (runs > NAMED_RUNS_AT_MOST)
        return arena_printf(arena, "%zu runs: %s, ...", runs, names);
    return runs == 0 ? "results" : arena_printf(arena, "run%s %s", runs > 1 ? "s" : "", names);
}

const char *view_title(const struct profile *profile)
{
    const char *runs = runs_title(profile);
    return profile->remark ? arena_printf(profile->arena, "%s (%s)", runs, profile->remark) : runs;
}
