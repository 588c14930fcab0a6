/* One line for each call path, as flamegraph.pl, inferno and speedscope read them. */
#include <math.h>
#include <string.h>

#include "cli/render/formats.h"

static void add_frame(struct text *out, const char *name)
{
    text_add_printable(out, name, ";");
}

/* A region that a filter hides counts as its parent's own work, so that widths stay true. */
static amount own_value(const struct view *view, const struct node *node, const bool shown[])
{
    const struct profile *profile = view->profile;
    bool nests = view->value_measure != MEASURE_CALLS;
    amount value =
        node_working_value(profile, node, (struct column_ref){view->value_measure, nests}).number;
    for (const struct node *child = node->first_child; child; child = child->next_sibling) {
        struct column_ref whole = {view->value_measure, nests && profile->options.flat};
        amount hidden =
            nests && !shown[child->order] ? node_value(profile, child, whole).number : 0;
        if (hidden > 0)
            value += hidden;
    }
    return value;
}

static void print_tree(const struct view *view, const struct view_tree *tree, struct text *out)
{
    struct arena *arena = view->profile->arena;
    const char *title = view_tree_title(view->profile, tree->tree);
    bool *shown = arena_alloc(arena, tree->tree->node_count * sizeof(*shown));
    const char **frames = arena_alloc(arena, tree->count * sizeof(*frames));
    for (size_t i = 0; i < tree->count; i++)
        shown[tree->nodes[i]->order] = true;
    for (size_t i = 0; i < tree->count; i++) {
        const struct node *node = tree->nodes[i];
        frames[node->depth] = node->depth == 0 ? title : node->region;
        amount rounded = own_value(view, node, shown) + 0.5L;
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
