/* The patterns that would leave out the functions that are too small to time. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/profile/findings.h"
#include "cli/profile/mpi_functions.h"
#include "cli/profile/spell.h"
#include "events/added_values.h"
#include "events/name_list.h"

enum { FEWEST_CALLS = 1000, NAMED_AT_MOST = 100 };
/* Below this, a function that is small in some calls does real work in others. */
#define LEAST_OVERHEAD_SHARE 0.05

/* Over all of its call paths. */
struct small_function {
    struct hash_link link;
    const char *name;
    double calls;
    double running_ns;
    double overhead_ns;
};

struct small_functions {
    const struct profile *profile;
    struct hash_table by_name;
    struct small_function **items;
    size_t count;
};

static struct small_function *find(const struct small_functions *small, const char *name)
{
    struct hash_link *link = hash_table_chain(&small->by_name, hash_add_text(0, name));
    while (link && strcmp(CONTAINER_OF(link, struct small_function, link)->name, name) != 0)
        link = link->next;
    return link ? CONTAINER_OF(link, struct small_function, link) : NULL;
}

static void add_if_small(struct small_functions *small, const struct node *node)
{
    struct arena *arena = small->profile->arena;
    if (!(node->notes & NOTE_BIT(NOTE_SMALL)) || find(small, node->region))
        return;
    /* No pattern excludes those of --mpi. */
    if (mpi_call_stem(node->region) && measure_find(small->profile, VALUE_MPI_SENT) != NO_MEASURE)
        return;
    struct small_function *function = arena_alloc(arena, sizeof(*function));
    function->name = node->region;
    hash_table_add(&small->by_name, arena, &function->link, hash_add_text(0, node->region));
    *ARENA_PUSH(arena, small->items, small->count) = function;
}

static void add_path(struct small_functions *small, const struct node *node)
{
    const struct profile *profile = small->profile;
    struct small_function *function = find(small, node->region);
    if (!function)
        return;
    size_t clock = measure_find(profile, "task-clock");
    double running_ns = clock == NO_MEASURE ? NAN : (double)node_total(profile, node, clock);
    function->running_ns += fmin(running_ns, (double)node_total(profile, node, MEASURE_TIME));
    function->calls += (double)node_total(profile, node, MEASURE_CALLS);
    function->overhead_ns += (double)node_call_column(profile, node, COLUMN_OVERHEAD_NS);
}

static void each_node(struct small_functions *small,
                      void (*visit)(struct small_functions *, const struct node *))
{
    for (size_t i = 0; i < small->profile->tree_count; i++) {
        for (const struct node *node = small->profile->trees[i]->root; node;
             node = node_next(node)) {
            if (node->parent && node->rows > 0)
                visit(small, node);
        }
    }
}

static int compare_calls(const void *left_item, const void *right_item)
{
    const struct small_function *left = *(struct small_function *const *)left_item;
    const struct small_function *right = *(struct small_function *const *)right_item;
    int order = (left->calls < right->calls) - (left->calls > right->calls);
    return order ? order : strcmp(left->name, right->name);
}

/* As an item of a list that stands in a shell's single quotes. */
static const char *spell_exclusion(struct arena *arena, const char *name)
{
    const char *rest = arena_printf(arena, "!%s,", name);
    list_next_function(arena, &rest);
    const char *quote = strcmp(rest, ",") == 0 ? "" : "\"";
    const char *text = arena_printf(arena, "%s!", quote);
    for (const char *apostrophe; (apostrophe = strchr(name, '\'')); name = apostrophe + 1)
        text = arena_printf(arena, "%s%.*s'\\''", text, (int)(apostrophe - name), name);
    return arena_printf(arena, "%s%s%s", text, name, quote);
}

void findings_about_small_functions(const struct profile *profile, struct findings *findings)
{
    struct arena *arena = profile->arena;
    struct small_functions small = {.profile = profile};
    each_node(&small, add_if_small);
    if (small.count == 0)
        return;
    each_node(&small, add_path);
    qsort(small.items, small.count, sizeof(struct small_function *), compare_calls);
    const char *list = "";
    size_t count = 0;
    double calls = 0;
    for (size_t i = 0; i < small.count && count < NAMED_AT_MOST; i++) {
        const struct small_function *function = small.items[i];
        if (function->calls < FEWEST_CALLS ||
            !(function->overhead_ns >= LEAST_OVERHEAD_SHARE * function->running_ns))
            continue;
        list = arena_printf(arena, "%s%s%s", list, count++ ? "," : "",
                            spell_exclusion(arena, function->name));
        calls += function->calls;
    }
    if (count == 0)
        return;
    const char *option = arena_printf(arena, "-f '%s'", list);
    findings_add(arena, findings, FINDING_REMARK,
                 "%s too small to time, and measuring %s calls slows the callers. To leave %s out, "
                 "add %s",
                 spell_plural(arena, count, "function is", "functions are"),
                 spell_count(arena, calls), count == 1 ? "it" : "them", option);
    findings->items[findings->count - 1].unbroken_length = strlen(option);
}
