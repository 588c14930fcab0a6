#include "cli/render/page/functions.h"

#include <math.h>

#include "cli/read/path.h"

static struct profile *merge_flat(const struct profile *paths)
{
    struct merge_options options = paths->options;
    options.flat = options.over_is_set = true;
    struct profile *flat = profile_merge_again(paths, &options);
    /* Measures and processes are known by their places. */
    return flat && flat->measure_count == paths->measure_count &&
                   flat->process_count == paths->process_count
               ? flat
               : NULL;
}

static const struct call_tree *find_flat_tree(struct function_sums *sums,
                                              const struct call_tree *tree)
{
    if (!sums->was_merged) {
        sums->was_merged = true;
        sums->flat = merge_flat(sums->paths);
    }
    if (!sums->flat)
        return NULL;
    for (size_t i = 0; i < sums->flat->tree_count; i++) {
        const struct call_tree *flat = sums->flat->trees[i];
        if (strcmp(flat->key, tree->key) != 0)
            continue;
        /* A process that still runs may have written a checkpoint in between. */
        amount before = node_total(sums->paths, tree->root, MEASURE_TIME);
        return islessgreater(node_total(sums->flat, flat->root, MEASURE_TIME), before) ? NULL
                                                                                       : flat;
    }
    return NULL;
}

/* What a flat tree has for the node's path. */
static const char *flat_path(const struct node *node)
{
    return node->path + path_last_slash(node->path, strlen(node->path));
}

static struct node *node_of_name(struct arena *arena, struct call_tree *names,
                                 const struct node *node)
{
    const char *path = flat_path(node);
    return call_tree_node(arena, names, path, strlen(path));
}

struct function_list function_sums_list(struct function_sums *sums, const struct view_tree *shown)
{
    struct function_list list = {0};
    if (sums->paths->options.flat)
        return list;
    struct arena scratch = {0};
    struct call_tree names = {0}; /* each with a row for each of its paths */
    for (const struct node *node = shown->tree->root; node; node = node_next(node))
        node_of_name(&scratch, &names, node)->rows++;
    for (size_t i = 0; i < shown->count && !list.is_missing; i++) {
        struct node *name = node_of_name(&scratch, &names, shown->nodes[i]);
        if (name->rows < 2)
            continue;
        name->rows = 0;
        list.tree = list.tree ? list.tree : find_flat_tree(sums, shown->tree);
        list.is_missing = !list.tree;
        const struct node *function =
            list.tree ? call_tree_find(list.tree, name->path, strlen(name->path)) : NULL;
        if (function)
            *ARENA_PUSH(sums->paths->arena, list.nodes, list.count) = function;
    }
    arena_release(&scratch);
    return list;
}
