#include "cli/render/hot_section.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/profile/hot_findings.h"
#include "cli/profile/spell.h"
#include "cli/render/stacks.h"

/* What a table lists without --top, and after a run. */
struct limits {
    size_t trees;
    size_t regions;
    size_t rows;
    size_t rows_of_lone_region;
};
static const struct limits usual_limits = {SIZE_MAX, 20, 10, 25};
static const struct limits brief_limits = {3, 5, 5, 10};
static const struct limits no_limits = {SIZE_MAX, SIZE_MAX, SIZE_MAX, SIZE_MAX};

#define HOT_SHARE 0.2

struct section {
    const struct view *view;
    struct arena *arena;
    struct grid grid;
    const struct hot_tree *tree;
    bool has_regions;
};

static const char *spell_share(struct arena *arena, double share)
{
    return spell_fixed(arena, 100 * share, 1, "%");
}

/* Without the regions inside it, as its samples are. */
static const char *spell_own_counts(const struct section *section, const struct node *node)
{
    const struct view *view = section->view;
    const struct profile *profile = view->profile;
    struct arena *arena = section->arena;
    const char *counts =
        node->parent
            ? spell_plural(arena, node_total(profile, node, MEASURE_CALLS), "call", "calls")
            : NULL;
    for (size_t i = 0; i < view->measure_count; i++) {
        size_t index = view->measures[i];
        if (!measure_has_self(profile->measures, index))
            continue;
        struct value value = node_working_value(profile, node, (struct column_ref){index, true});
        value.number = stacks_own_value(profile, node, index, section->tree->shown);
        if (!isnan(value.number))
            counts = arena_printf(arena, "%s%s%s %s", counts ? counts : "", counts ? ", " : "",
                                  index == MEASURE_TIME ? "self" : profile->measures[index].name,
                                  spell_value(arena, &profile->measures[index], value));
    }
    return counts ? counts : "no counts";
}

static void add_region_heading(struct section *section, const struct call_tree *tree,
                               const struct hot_region *region)
{
    const struct node *node = region->node;
    const struct profile *profile = section->view->profile;
    const char *title = view_tree_title(profile, tree);
    const char *name = !node                                    ? HOT_NO_REGION
                       : node->parent && !profile->options.flat ? node->path
                                                                : node->region;
    if (node && !node->parent && section->tree->region_count == 1)
        name = title;
    else if (section->view->tree_count > 1)
        name = arena_printf(section->arena, "%s, %s", title, name);
    grid_add_heading(&section->grid, node ? arena_printf(section->arena, "%s: %s", name,
                                                         spell_own_counts(section, node))
                                          : name);
}

static void add_sum(struct section *section, const struct hot_region *region, struct hot_sum sum)
{
    struct grid *grid = &section->grid;
    double of_all = hot_share(sum, section->tree->sum);
    enum style style = of_all >= HOT_SHARE ? STYLE_BOLD : STYLE_PLAIN;
    grid_add_cell(grid, STYLE_PLAIN, spell_count(&grid->scratch, sum.samples));
    grid_add_cell(grid, style, spell_share(&grid->scratch, hot_share(sum, region->sum)));
    if (section->has_regions)
        grid_add_cell(grid, style, spell_share(&grid->scratch, of_all));
}

static void add_function(struct section *section, const struct hot_function *function)
{
    grid_add_row(&section->grid, 1, function->name, "");
    add_sum(section, function->region, function->sum);
    grid_add_cell(&section->grid, STYLE_PLAIN, basename(function->object));
}

/* A compiler gives line 0 to code that is of no one line. */
static const char *spell_line(struct arena *arena, const char *file, long line)
{
    return line    ? arena_printf(arena, "%s:%ld", basename(file), line)
           : *file ? basename(file)
                   : "-";
}

/* "solve:12 > axpy": the line in the function itself, and the innermost of what it has inlined. */
static void add_line(struct section *section, const struct hot_line *line)
{
    const char *name = line->function->name;
    const char **inlined;
    size_t depth = hot_inlined_names(section->arena, line, &inlined);
    if (depth > 0 && line->call_line)
        name = arena_printf(section->arena, "%s:%ld", name, line->call_line);
    if (depth > 0)
        name = arena_printf(section->arena, "%s %s %s", name, depth > 1 ? ">>" : ">",
                            inlined[depth - 1]);
    grid_add_row(&section->grid, 1, name, "");
    add_sum(section, line->function->region, line->sum);
    grid_add_cell(&section->grid, line->line ? STYLE_PLAIN : STYLE_DIM,
                  spell_line(&section->grid.scratch, line->file, line->line));
}

static struct hot_sum sum_at(const struct section *section, const struct hot_region *region,
                             size_t place)
{
    return section->view->options->hot.shows_lines ? region->lines[place]->sum
                                                   : region->functions[place]->sum;
}

static void add_rows(struct section *section, const struct hot_region *region, size_t most)
{
    bool shows_lines = section->view->options->hot.shows_lines;
    size_t count = shows_lines ? region->line_count : region->function_count;
    struct hot_sum rest = region->sum;
    size_t place = 0;
    for (; place < count && (place < most || count == most + 1) &&
           hot_selects(section->view, section->tree, sum_at(section, region, place), place);
         place++) {
        if (shows_lines)
            add_line(section, region->lines[place]);
        else
            add_function(section, region->functions[place]);
        rest.samples -= sum_at(section, region, place).samples;
        rest.period -= sum_at(section, region, place).period;
    }
    if (place == count)
        return;
    grid_add_row(
        &section->grid, 1,
        arena_printf(section->arena, "(%s more)", spell_count(section->arena, count - place)), "");
    add_sum(section, region, rest);
}

static const char *spell_title(const struct view *view)
{
    const struct hot *hot = view->hot;
    struct arena *arena = view->profile->arena;
    size_t repeats = view->profile->repeats;
    bool has_one_mode = !hot->is_clock && !strchr(hot->modes, ' ') && *hot->modes;
    return arena_printf(
        arena, "%s of %s%s at %s Hz%s", spell_plural(arena, hot->sum.samples, "sample", "samples"),
        hot->event, has_one_mode ? arena_printf(arena, " in %s mode", hot->modes) : "",
        spell_count(arena, hot->rate),
        repeats > 1 ? arena_printf(arena, ", from %zu repeats together", repeats) : "");
}

static int compare_trees(const void *left_item, const void *right_item)
{
    const struct hot_tree *left = *(const struct hot_tree *const *)left_item;
    const struct hot_tree *right = *(const struct hot_tree *const *)right_item;
    if (left->sum.period != right->sum.period)
        return left->sum.period < right->sum.period ? 1 : -1;
    return (left > right) - (left < right);
}

/* Programs come hottest first, as the shells and launchers that outlast them only wait. */
static const struct hot_tree **trees_in_order(const struct section *section)
{
    const struct view *view = section->view;
    const struct hot_tree **trees =
        arena_alloc(section->arena, view->tree_count * sizeof(struct hot_tree *));
    for (size_t i = 0; i < view->tree_count; i++)
        trees[i] = &view->hot->trees[i];
    if (view->tree_count > 1 && view->profile->options.by == BY_PROGRAM)
        qsort(trees, view->tree_count, sizeof(struct hot_tree *), compare_trees);
    return trees;
}

/* Returns how many regions there was no room for. */
static size_t add_trees(struct section *section, struct limits limits)
{
    const struct view *view = section->view;
    const struct hot_tree **trees = trees_in_order(section);
    size_t left_out = 0;
    for (size_t i = 0, listed = 0; i < view->tree_count; i++) {
        const struct hot_tree *tree = section->tree = trees[i];
        listed += tree->region_count > 0;
        for (size_t j = 0; j < tree->region_count; j++) {
            if (!hot_selects(view, tree, tree->regions[j]->sum, 0))
                break;
            if (listed > limits.trees || j >= limits.regions) {
                left_out++;
                continue;
            }
            add_region_heading(section, view->trees[tree - view->hot->trees].tree,
                               tree->regions[j]);
            add_rows(section, tree->regions[j],
                     tree->region_count == 1 ? limits.rows_of_lone_region : limits.rows);
        }
    }
    return left_out;
}

void hot_section_print(const struct view *view, const struct terminal *terminal)
{
    if (!view->hot)
        return;
    const struct hot_options *options = &view->options->hot;
    struct arena *arena = view->profile->arena;
    struct section section = {view, arena, .grid = {.arena = arena, .title = "function"}};
    for (size_t i = 0; i < view->tree_count; i++)
        section.has_regions |= view->trees[i].tree->node_count > 1;
    grid_add_column(&section.grid, "samples");
    grid_add_column(&section.grid, "share");
    if (section.has_regions)
        grid_add_column(&section.grid, "of all");
    grid_add_column(&section.grid, options->shows_lines ? "line" : "object")->left_aligned = true;
    size_t left_out = add_trees(&section, !options->is_alone ? brief_limits
                                          : options->top     ? no_limits
                                                             : usual_limits);
    if (section.grid.row_count > 0)
        grid_print(&section.grid, terminal);
    else
        fputc('\n', terminal->stream);
    const char *more =
        left_out == 0 ? ""
                      : arena_printf(arena, " Not shown: those of %s; '%s' has them.",
                                     spell_plural(arena, left_out, "more region", "more regions"),
                                     options->is_alone ? "--top 10" : "regionstat report --hot");
    terminal_paragraph(terminal, STYLE_PLAIN, "",
                       arena_printf(arena, "%s.%s", spell_title(view), more));
}

void hot_section_print_advice(const struct view *view, const struct terminal *terminal)
{
    const char *option = view->hot ? hot_function_option(view) : NULL;
    /* On one line, to be copied. */
    if (option)
        fprintf(terminal->stream, "\nTo measure the hottest functions exactly, run with\n  %s\n",
                option);
}

static void add_json_sum(struct json *json, struct hot_sum sum)
{
    json_number(json, "samples", sum.samples);
    json_number(json, "period", sum.period);
}

void hot_section_add_json(struct json *json, const struct view *view)
{
    if (!view->hot)
        return;
    json_open(json, "sampling", '{');
    json_string(json, "event", view->hot->event);
    json_string(json, "modes", view->hot->modes);
    json_number(json, "rate", view->hot->rate);
    add_json_sum(json, view->hot->sum);
    json_optional(json, "option", hot_function_option(view));
    json_close(json, '}');
}

static void add_json_line(struct json *json, struct arena *arena, const struct hot_line *line)
{
    json_open(json, NULL, '{');
    json_string(json, "file", line->line ? line->file : NULL);
    json_number(json, "line", line->line ? (amount)line->line : NAN);
    const char **inlined;
    size_t depth = hot_inlined_names(arena, line, &inlined);
    if (depth > 0) {
        json_open(json, "inlined", '[');
        for (size_t i = 0; i < depth; i++)
            json_string(json, NULL, inlined[i]);
        json_close(json, ']');
        json_string(json, "call_file", line->call_line ? line->call_file : NULL);
        json_number(json, "call_line", line->call_line ? (amount)line->call_line : NAN);
    }
    add_json_sum(json, line->sum);
    json_close(json, '}');
}

static void add_json_function(struct json *json, const struct view *view,
                              const struct hot_function *function, size_t most_lines)
{
    json_open(json, NULL, '{');
    json_string(json, "function", function->name);
    json_string(json, "object", *function->object ? function->object : NULL);
    json_string(json, "kind", code_kinds[function->kind]);
    add_json_sum(json, function->sum);
    json_number(json, "share", hot_share(function->sum, function->region->sum));
    if (view->options->hot.reads_lines) {
        json_open(json, "lines", '[');
        for (size_t i = 0; i < function->line_count && i < most_lines; i++)
            add_json_line(json, view->profile->arena, function->lines[i]);
        json_close(json, ']');
    }
    json_close(json, '}');
}

void hot_section_add_tree_json(struct json *json, const struct view *view,
                               const struct view_tree *shown, size_t most_lines)
{
    if (!view->hot)
        return;
    const struct hot_tree *tree = &view->hot->trees[shown - view->trees];
    json_open(json, "hot", '[');
    for (size_t i = 0; i < tree->region_count; i++) {
        const struct hot_region *region = tree->regions[i];
        json_open(json, NULL, '{');
        json_string(json, "path", region->node ? region->node->path : NULL);
        add_json_sum(json, region->sum);
        json_open(json, "functions", '[');
        for (size_t j = 0;
             j < region->function_count && hot_selects(view, tree, region->functions[j]->sum, j);
             j++)
            add_json_function(json, view, region->functions[j], most_lines);
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
}
