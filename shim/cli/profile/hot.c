#include "cli/profile/hot.h"

#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "cli/profile/hot_findings.h"
#include "cli/read/path.h"
#include "cli/read/sample_file.h"
#include "cli/read/side_path.h"

enum { REFUSALS_AT_MOST = 5 };

/* The view's tree that has a process's rows, or under --by thread a thread's. */
struct owner {
    struct hash_link link;
    size_t tree;
};

struct loading {
    struct view *view;
    struct arena *arena;
    struct hot *hot;
    const struct result *result;
    struct hash_table owners;
    struct hash_table functions;
    struct hash_table lines;
};

static bool has_samples(const struct result *result)
{
    EACH_PROCESS_OF (result, process) {
        if (result->merged && process->sides & 1U << SIDE_SAMPLES && result->sampling &&
            !result->sampling->reason)
            return true;
    }
    return false;
}

const char *hot_absence(const struct profile *profile)
{
    const struct sampling_info *asked = NULL;
    for (size_t i = 0; i < profile->result_count; i++) {
        if (has_samples(&profile->results[i]))
            return NULL;
        asked = asked ? asked : profile->results[i].sampling;
    }
    if (!asked)
        return "these results have no samples; take them with 'regionstat run --sample'";
    if (asked->reason)
        return arena_printf(profile->arena, "%s could not be sampled: %s", asked->event,
                            asked->reason);
    for (size_t i = 0; i < profile->result_count; i++) {
        EACH_PROCESS_OF (&profile->results[i], process) {
            if (process->side_error)
                return arena_printf(profile->arena,
                                    "the samples could not be written to the folder %s/: %s",
                                    side_folder(SIDE_SAMPLES), process->side_error);
        }
    }
    return "these results lack their samples, which only the recorder can write; it was killed, or "
           "could not start";
}

static uint64_t owner_hash(const struct result *result, long process, long thread, const char *name)
{
    uint64_t hash = hash_mix(hash_mix(0, (uintptr_t)result), result->is_of_host ? process : 0);
    return hash_add_text(hash_mix(hash, (uint64_t)thread), thread < 0 ? name : NULL);
}

static struct owner *find_owner(const struct loading *loading, uint64_t hash)
{
    struct hash_link *link = hash_table_chain(&loading->owners, hash);
    while (link && link->hash != hash)
        link = link->next;
    return (struct owner *)link;
}

static void add_owner(struct loading *loading, uint64_t hash, size_t tree)
{
    struct owner *owner = arena_alloc(loading->arena, sizeof(*owner));
    owner->tree = tree;
    hash_table_add(&loading->owners, loading->arena, &owner->link, hash);
}

static void list_owners(struct loading *loading)
{
    const struct view *view = loading->view;
    const struct profile *profile = view->profile;
    bool by_thread = profile->options.by == BY_THREAD;
    for (size_t i = 0; i < view->tree_count; i++) {
        const struct call_tree *tree = view->trees[i].tree;
        add_owner(loading,
                  by_thread ? owner_hash(tree->process.result, tree->process.index,
                                         tree->thread_index, tree->thread)
                            : hash_mix(0, (uintptr_t)tree),
                  i);
    }
    for (size_t i = 0; i < profile->process_count && !by_thread; i++) {
        const struct merged_process *process = &profile->processes[i];
        const struct owner *owner = find_owner(loading, hash_mix(0, (uintptr_t)process->tree));
        if (owner)
            add_owner(loading, owner_hash(process->result, process->index, 0, NULL), owner->tree);
    }
}

static const struct owner *owner_of(const struct loading *loading,
                                    const struct sample_record *record)
{
    const struct result *result = loading->result;
    size_t index = result->is_of_host ? (size_t)record->process_index : 0;
    if (index >= result->process_count || !(result->processes[index].sides & 1U << SIDE_SAMPLES))
        return NULL;
    long process = record->process_index;
    if (loading->view->profile->options.by != BY_THREAD)
        return find_owner(loading, owner_hash(result, process, 0, NULL));
    const char *name = record->texts[SAMPLE_THREAD];
    const struct owner *owner =
        find_owner(loading, owner_hash(result, process, record->thread_index, name));
    /* It may have been folded between the writing of the two files. */
    return owner ? owner : find_owner(loading, owner_hash(result, process, -1, name));
}

static void add_to(struct hot_sum *sum, const struct sample_record *record)
{
    sum->samples += record->samples;
    sum->period += record->period;
}

/* A checkpoint's samples are a moment newer than its rows, so their path may have none. */
static const struct node *node_of(const struct profile *profile, const struct call_tree *tree,
                                  const char *path)
{
    size_t length = strlen(path);
    if (*path != '/')
        return NULL;
    size_t start = profile->options.flat ? path_last_slash(path, length) : 0;
    return call_tree_find(tree, path + start, length - start);
}

/* Returns NULL if the view leaves the samples out. */
static struct hot_region *region_of(struct loading *loading, size_t tree_index, const char *path)
{
    const struct view *view = loading->view;
    const struct view_tree *shown = &view->trees[tree_index];
    struct hot_tree *tree = &loading->hot->trees[tree_index];
    if (!tree->by_order) {
        tree->by_order = arena_alloc(loading->arena,
                                     (shown->tree->node_count + 1) * sizeof(struct hot_region *));
        tree->shown = view_tree_shown(loading->arena, shown);
    }
    const struct node *node = node_of(view->profile, shown->tree, path);
    while (node && !tree->shown[node->order])
        node = node->parent;
    if (view->options->hot.leaves_out_others && !view_selects_inside(view->options, node))
        return NULL;
    struct hot_region **region = &tree->by_order[node ? node->order : shown->tree->node_count];
    if (!*region) {
        *region = arena_alloc(loading->arena, sizeof(**region));
        (*region)->node = node;
        *ARENA_PUSH(loading->arena, tree->regions, tree->region_count) = *region;
    }
    return *region;
}

static struct hot_function *function_of(struct loading *loading, struct hot_region *region,
                                        const struct sample_record *record)
{
    const char *name = record->texts[SAMPLE_FUNCTION];
    const char *object = record->texts[SAMPLE_OBJECT];
    uint64_t hash =
        hash_add_text(hash_add_text(hash_mix(record->kind, (uintptr_t)region), name), object);
    struct hash_link *link = hash_table_find(&loading->functions, hash);
    if (link)
        return CONTAINER_OF(link, struct hot_function, link);
    struct arena *arena = loading->arena;
    struct hot_function *function = arena_alloc(arena, sizeof(*function));
    *function = (struct hot_function){
        .region = region,
        .kind = record->kind,
        .name = *name ? arena_strdup(arena, name)
                      : arena_join(arena, STRINGS("(", code_kinds[record->kind], ")")),
        .symbol = arena_strdup(arena, record->texts[SAMPLE_SYMBOL]),
        .object = arena_strdup(arena, object)};
    hash_table_add(&loading->functions, arena, &function->link, hash);
    *ARENA_PUSH(arena, region->functions, region->function_count) = function;
    return function;
}

static struct hot_line *line_of(struct loading *loading, struct hot_region *region,
                                struct hot_function *function, const struct sample_record *record)
{
    uint64_t hash = hash_mix(0, (uintptr_t)function);
    for (enum sample_column column = SAMPLE_FILE; column <= SAMPLE_CALL_LINE; column++)
        hash = hash_add_text(hash, record->texts[column]);
    struct hash_link *link = hash_table_find(&loading->lines, hash);
    if (link)
        return CONTAINER_OF(link, struct hot_line, link);
    struct arena *arena = loading->arena;
    struct hot_line *line = arena_alloc(arena, sizeof(*line));
    *line = (struct hot_line){.function = function,
                              .file = arena_strdup(arena, record->texts[SAMPLE_FILE]),
                              .line = record->line > 0 ? record->line : 0,
                              .inlined = arena_strdup(arena, record->texts[SAMPLE_INLINED]),
                              .call_file = arena_strdup(arena, record->texts[SAMPLE_CALL_FILE]),
                              .call_line = record->call_line > 0 ? record->call_line : 0};
    hash_table_add(&loading->lines, arena, &line->link, hash);
    *ARENA_PUSH(arena, function->lines, function->line_count) = line;
    *ARENA_PUSH(arena, region->lines, region->line_count) = line;
    return line;
}

static void add_record(void *context, const struct sample_record *record)
{
    struct loading *loading = context;
    struct hot *hot = loading->hot;
    const struct owner *owner = owner_of(loading, record);
    if (!owner)
        return;
    add_to(&hot->sum, record);
    add_to(&hot->by_kind[record->kind], record);
    add_to(&hot->trees[owner->tree].sum, record);
    hot->has_unplaced_kernel |= record->kind == CODE_KERNEL && !*record->texts[SAMPLE_PATH];
    struct hot_region *region = region_of(loading, owner->tree, record->texts[SAMPLE_PATH]);
    if (!region)
        return;
    struct hot_function *function = function_of(loading, region, record);
    add_to(&region->sum, record);
    add_to(&function->sum, record);
    if (loading->view->options->hot.reads_lines)
        add_to(&line_of(loading, region, function, record)->sum, record);
}

/* Each kind of item starts with its sum. */
static int compare_sums(const void *left_item, const void *right_item)
{
    double left = (*(const struct hot_sum *const *)left_item)->period;
    double right = (*(const struct hot_sum *const *)right_item)->period;
    return (left < right) - (left > right);
}

static void sort_items(void *items, size_t count)
{
    if (count > 1)
        qsort(items, count, sizeof(struct hot_sum *), compare_sums);
}

static void sort_tree(struct hot_tree *tree)
{
    sort_items(tree->regions, tree->region_count);
    for (size_t i = 0; i < tree->region_count; i++) {
        struct hot_region *region = tree->regions[i];
        sort_items(region->functions, region->function_count);
        sort_items(region->lines, region->line_count);
        for (size_t j = 0; j < region->function_count; j++)
            sort_items(region->functions[j]->lines, region->functions[j]->line_count);
    }
}

/* Returns why they are left out, or NULL. */
static const char *load_result(struct loading *loading, const struct result *result)
{
    struct hot *hot = loading->hot;
    const struct sampling_info *sampling = result->sampling;
    if (!hot->event) {
        hot->event = sampling->event;
        hot->modes = sampling->modes ? sampling->modes : "";
        hot->rate = sampling->rate;
        hot->is_clock = word_ends_with(hot->event, "-clock");
    }
    if (strcmp(sampling->event, hot->event) != 0)
        return arena_printf(loading->arena, "they are of %s, and the others of %s", sampling->event,
                            hot->event);
    loading->result = result;
    return sample_file_read(loading->arena,
                            side_path_of(loading->arena, &result->files, SIDE_SAMPLES),
                            result->is_of_host, add_record, loading);
}

const struct hot *hot_build(struct view *view)
{
    const struct profile *profile = view->profile;
    struct arena *arena = profile->arena;
    struct hot *hot = arena_alloc(arena, sizeof(*hot));
    hot->trees = arena_alloc(arena, view->tree_count * sizeof(*hot->trees));
    struct loading loading = {view, arena, hot, .result = NULL};
    list_owners(&loading);
    size_t refused = 0;
    for (const struct result *result = profile->results;
         result < profile->results + profile->result_count; result++) {
        const char *refusal = has_samples(result) ? load_result(&loading, result) : NULL;
        if (refusal && refused++ < REFUSALS_AT_MOST)
            findings_add(arena, &view->findings, FINDING_ERROR,
                         "The samples of %s are left out: %s.", result_file_name(result), refusal);
    }
    for (size_t i = 0; i < view->tree_count; i++)
        sort_tree(&hot->trees[i]);
    findings_about_samples(view, hot, &view->findings);
    return hot;
}

const struct hot_region *hot_region_of(const struct view *view, const struct view_tree *shown,
                                       const struct node *node)
{
    const struct hot_tree *tree = &view->hot->trees[shown - view->trees];
    return tree->by_order ? tree->by_order[node ? node->order : shown->tree->node_count] : NULL;
}

bool hot_selects(const struct view *view, const struct hot_tree *tree, struct hot_sum sum,
                 size_t place)
{
    const struct hot_options *options = &view->options->hot;
    return (!options->top || place < options->top) &&
           100 * hot_share(sum, tree->sum) >= options->min_percent;
}

size_t hot_inlined_names(struct arena *arena, const struct hot_line *line, const char ***names)
{
    size_t length = *line->inlined == '/' ? strlen(line->inlined) : 0;
    size_t count = length ? path_depth(line->inlined, length) : 0;
    *names = arena_alloc(arena, count * sizeof(**names));
    for (size_t i = count; i-- > 0; length = path_last_slash(line->inlined, length))
        (*names)[i] = path_region(arena, arena_strndup(arena, line->inlined, length));
    return count;
}
