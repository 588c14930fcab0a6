#include "cli/profile/call_tree.h"

#include <math.h>
#include <string.h>

#include "cli/read/path.h"
#include "results/csv_writer.h"

enum { DEEPEST_PATH = 10000, FEWEST_SLOTS = 2 };

/* That of the path's node, or the empty one in which it belongs. */
static struct node **find_slot(const struct call_tree *tree, const char *path, size_t length)
{
    for (size_t i = hash_bytes(path, length);; i++) {
        struct node **slot = &tree->slots[i & (tree->slot_count - 1)];
        if (!*slot || (strncmp((*slot)->path, path, length) == 0 && !(*slot)->path[length]))
            return slot;
    }
}

struct node *call_tree_find(const struct call_tree *tree, const char *path, size_t length)
{
    return tree->slots ? *find_slot(tree, path, length) : NULL;
}

static void make_slots(struct arena *arena, struct call_tree *tree, size_t count)
{
    tree->slot_count = count;
    tree->slots = arena_alloc(arena, count * sizeof(struct node *));
    for (struct node *node = tree->root; node; node = node_next(node))
        *find_slot(tree, node->path, strlen(node->path)) = node;
}

static struct node *add_node(struct arena *arena, struct call_tree *tree, struct node *parent,
                             const char *path, size_t length)
{
    if (3 * tree->node_count >= 2 * tree->slot_count || tree->node_count + 1 == tree->slot_count)
        make_slots(arena, tree, tree->slots ? 2 * tree->slot_count : FEWEST_SLOTS);
    struct node *node = arena_alloc(arena, sizeof(*node) + length + 1);
    node->path = memcpy(node + 1, path, length);
    node->region = path_region(arena, node->path);
    node->order = (uint32_t)tree->node_count++;
    for (size_t i = 0; i < COUNT_OF(node->call_columns); i++)
        node->call_columns[i] = NAN;
    node->parent = parent;
    if (parent) {
        node->depth = parent->depth + 1;
        node->next_sibling = parent->first_child;
        parent->first_child = node;
    } else {
        tree->root = node;
    }
    return *find_slot(tree, path, length) = node;
}

struct node *call_tree_node(struct arena *arena, struct call_tree *tree, const char *path,
                            size_t length)
{
    struct node *node = call_tree_find(tree, path, length);
    if (likely(node))
        return node;
    if (path_depth(path, length) > DEEPEST_PATH)
        return NULL;
    node = tree->root ? tree->root : add_node(arena, tree, NULL, "/", 1);
    size_t parent_length = path_last_slash(path, length);
    struct node *parent = call_tree_find(tree, path, parent_length);
    if (parent)
        return add_node(arena, tree, parent, path, length);
    for (size_t end = 1; length > 1 && end <= length; end++) {
        if (end + 1 < length && path[end] == '\\') {
            end++;
        } else if (end == length || (path[end] == '/' && end > 1)) {
            struct node *child = call_tree_find(tree, path, end);
            node = child ? child : add_node(arena, tree, node, path, end);
        }
    }
    return node;
}

void call_tree_rename(struct arena *arena, struct call_tree *tree,
                      const char *(*rename)(const void *context, const char *region),
                      const void *context)
{
    for (struct node *node = tree->root ? node_next(tree->root) : NULL; node;
         node = node_next(node)) {
        const char *above = node->parent->parent ? node->parent->path : "";
        node->region = rename(context, node->region);
        size_t size = strlen(above) + 2 * strlen(node->region) + 2;
        struct text path = text_in(arena_alloc(arena, size), size);
        text_add(&path, above);
        path_add_name(&path, node->region);
        node->path = text_string(&path);
    }
    make_slots(arena, tree, tree->slot_count);
}
