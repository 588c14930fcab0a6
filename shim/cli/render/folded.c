/* One line for each call path, as flamegraph.pl, inferno and speedscope read them. */
#include <math.h>
#include <string.h>

#include "cli/render/formats.h"
#include "cli/render/stacks.h"

static void add_frame(struct text *out, const char *name)
{
    text_add_printable(out, name, ";");
}

static void add_stack(struct text *out, const char *const frames[], size_t count, amount value)
{
    amount rounded = value + 0.5L;
    if (!(rounded >= 1 && rounded < (amount)UINT64_MAX))
        return;
    for (size_t i = 0; i < count; i++) {
        add_frame(out, frames[i]);
        text_add_char(out, i + 1 < count ? ';' : ' ');
    }
    text_add_unsigned(out, (uint64_t)rounded);
    text_add_char(out, '\n');
}

static void add_samples(const struct view *view, const struct hot_region *region,
                        const char *const frames[], size_t count, struct text *out)
{
    struct arena scratch = {0};
    bool shows_lines = view->options->hot.shows_lines;
    for (size_t i = 0; region && i < (shows_lines ? region->line_count : region->function_count);
         i++) {
        const struct hot_line *line = shows_lines ? region->lines[i] : NULL;
        const struct hot_function *function = line ? line->function : region->functions[i];
        const char **inlined = NULL;
        size_t inlined_count = line ? hot_inlined_names(&scratch, line, &inlined) : 0;
        const char **stack = arena_alloc(&scratch, (count + inlined_count + 2) * sizeof(*stack));
        const char **end = mempcpy(stack, frames, count * sizeof(*stack));
        *end++ = function->name;
        for (size_t j = 0; j < inlined_count; j++)
            *end++ = inlined[j];
        if (line && line->line)
            *end++ = arena_printf(&scratch, "%s:%ld", basename(line->file), line->line);
        add_stack(out, stack, (size_t)(end - stack),
                  (line ? line->sum : function->sum).period / (amount)view->profile->repeats);
        arena_rewind(&scratch, (struct arena_mark){0});
    }
    arena_release(&scratch);
}

static void print_tree(const struct view *view, const struct view_tree *tree, struct text *out)
{
    struct arena *arena = view->profile->arena;
    const char *title = view_tree_title(view->profile, tree->tree);
    const bool *shown = view_tree_shown(arena, tree);
    const char **frames = arena_alloc(arena, tree->count * sizeof(*frames));
    for (size_t i = 0; i < tree->count; i++) {
        const struct node *node = tree->nodes[i];
        frames[node->depth] = node->depth == 0 ? title : node->region;
        if (stacks_are_of_samples(view))
            add_samples(view, hot_region_of(view, tree, node), frames, node->depth + 1U, out);
        else
            add_stack(out, frames, node->depth + 1U,
                      stacks_own_value(view->profile, node, view->value_measure, shown));
    }
    if (stacks_are_of_samples(view))
        add_samples(view, hot_region_of(view, tree, NULL), STRINGS(title, HOT_NO_REGION), 2, out);
}

void print_folded(const struct view *view, struct text *out)
{
    for (size_t i = 0; i < view->tree_count; i++)
        print_tree(view, &view->trees[i], out);
}
