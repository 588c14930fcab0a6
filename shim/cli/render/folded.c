/* One line for each call path, as flamegraph.pl, inferno and speedscope read them. */
#include <math.h>
#include <string.h>

#include "cli/render/formats.h"
#include "cli/render/stacks.h"

static void add_frame(struct text *out, const char *name)
{
    text_add_printable(out, name, ";");
}

static void print_tree(const struct view *view, const struct view_tree *tree, struct text *out)
{
    struct arena *arena = view->profile->arena;
    const char *title = view_tree_title(view->profile, tree->tree);
    const bool *shown = stacks_shown(arena, tree);
    const char **frames = arena_alloc(arena, tree->count * sizeof(*frames));
    for (size_t i = 0; i < tree->count; i++) {
        const struct node *node = tree->nodes[i];
        frames[node->depth] = node->depth == 0 ? title : node->region;
        amount rounded = stacks_own_value(view->profile, node, view->value_measure, shown) + 0.5L;
        if (!(rounded >= 1 && rounded < (amount)UINT64_MAX))
            continue;
        for (size_t depth = 0; depth <= node->depth; depth++) {
            add_frame(out, frames[depth]);
            text_add_char(out, depth < node->depth ? ';' : ' ');
        }
        text_add_unsigned(out, (uint64_t)rounded);
        text_add_char(out, '\n');
    }
}

void print_folded(const struct view *view, struct text *out)
{
    for (size_t i = 0; i < view->tree_count; i++)
        print_tree(view, &view->trees[i], out);
}
