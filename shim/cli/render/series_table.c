/* A table for each figure, with a line of bars for each region. */
#include <stdlib.h>
#include <sys/param.h>

#include "cli/profile/curve.h"
#include "cli/profile/spell.h"
#include "cli/render/formats.h"
#include "cli/render/series.h"
#include "results/format.h"

enum { FEWEST_BARS = 18, MOST_BARS = 120, WIDEST_NAMES = 32, NUMBERS_WIDTH = 45, LEVELS = 9 };
#define PREFIXES "kMGTPE"

struct figure {
    const struct view *view;
    struct column_ref column;
    enum curve_kind kind;
    size_t name_width; /* the same in all tables, so that their bars line up */
    size_t bar_count;
    bool has_brief_trees;      /* as there are no others */
    const char *const *levels; /* from 0 to the highest */
};

static bool locale_is_utf8(void)
{
    for (const char *const *name = STRINGS("LC_ALL", "LC_CTYPE", "LANG"); *name; name++) {
        const char *value = getenv(*name);
        if (value && *value)
            return strcasestr(value, "UTF-8") || strcasestr(value, "UTF8");
    }
    return false;
}

/* The highest is a full bar, and only 0 is none, so that a steady value looks steady. */
static const char *spell_bars(struct arena *arena, const struct figure *figure,
                              const double values[], double highest)
{
    size_t size = figure->bar_count * sizeof("\u2588");
    struct text bars = text_in(arena_alloc(arena, size), size);
    for (size_t i = 0; i < figure->bar_count; i++) {
        double level = highest > 0 ? round((LEVELS - 1) * values[i] / highest) : 0;
        text_add(&bars, figure->levels[values[i] > 0 ? (size_t)fmax(level, 1) : 0]);
    }
    return text_string(&bars);
}

static void add_number(struct grid *grid, const struct figure *figure, const struct curve *curve,
                       double number)
{
    const struct measure *measure = &figure->view->profile->measures[figure->column.measure];
    /* Three digits leave the room to the bars. */
    size_t power = 0;
    bool is_long = !measure->nanoseconds && fabs(number) >= 999999.5;
    for (; is_long && fabs(number) >= 999.5 && power < strlen(PREFIXES); power++)
        number /= 1000;
    const char *text = power > 0 ? arena_printf(&grid->scratch, "%.*f %c",
                                                (fabs(number) < 9.995) + (fabs(number) < 99.95),
                                                number, PREFIXES[power - 1])
                                 : spell_number(&grid->scratch, measure, number);
    if (curve->is_scaled && !isnan(number))
        text = arena_join(&grid->scratch, STRINGS("~", text));
    grid_add_cell(grid, isnan(number) ? STYLE_DIM : STYLE_PLAIN, text);
}

static void add_curve(struct grid *grid, const struct figure *figure, const struct call_tree *tree,
                      const struct node *node)
{
    const struct profile *profile = figure->view->profile;
    const struct curve curve =
        curve_make(&grid->scratch, profile, tree, node, figure->column, figure->kind, node);
    double values[MOST_BARS];
    curve_resample(&curve, profile->shown, values, figure->bar_count);
    double highest = NAN;
    for (size_t i = 0; i < figure->bar_count; i++)
        highest = fmax(highest, values[i]);
    grid_add_cell(grid, STYLE_PLAIN, spell_bars(&grid->scratch, figure, values, highest));
    const struct trend trend = curve_trend(&curve);
    add_number(grid, figure, &curve, highest);
    add_number(grid, figure, &curve, trend.first);
    add_number(grid, figure, &curve, trend.last);
    double percent = 100 * (trend.last - trend.first) / fabs(trend.first);
    const char *change = arena_printf(&grid->scratch, trend.is_steady ? "%+.0f%%" : "(%+.0f%%)",
                                      round(percent) + 0.0);
    grid_add_cell(grid, trend.is_steady ? STYLE_YELLOW : STYLE_DIM,
                  isfinite(percent) ? change : "-");
}

static bool has_curve(const struct figure *figure, const struct node *node)
{
    amount whole = node_value(figure->view->profile, node, figure->column).number;
    bool is_about_calls = figure->kind == PER_CALL || figure->column.measure == MEASURE_CALLS;
    return node_intervals(node) && islessgreater(whole, 0) &&
           (!is_about_calls || curve_has_calls(node));
}

/* A region without a curve has no row, unless its name is needed for those inside it. */
static void add_tree(struct grid *grid, const struct figure *figure, const struct view_tree *shown)
{
    const struct profile *profile = figure->view->profile;
    bool *needed = arena_alloc(profile->arena, shown->tree->node_count * sizeof(*needed));
    for (size_t i = shown->count; i-- > 0;) {
        const struct node *node = shown->nodes[i];
        needed[node->order] |= has_curve(figure, node);
        if (needed[node->order] && node->parent)
            needed[node->parent->order] = true;
    }
    if (needed[shown->tree->root->order] && figure->view->tree_count > 1)
        grid_add_heading(grid, view_tree_title(profile, shown->tree));
    for (size_t i = 0; i < shown->count; i++) {
        const struct node *node = shown->nodes[i];
        if (needed[node->order])
            grid_add_row(grid, profile->options.flat ? 0 : node->depth, node->region, "");
        if (has_curve(figure, node))
            add_curve(grid, figure, shown->tree, node);
    }
}

/* A script's many short commands would bury the program that it runs. */
static bool is_brief(const struct view_tree *shown)
{
    const struct interval_node *first = node_intervals(shown->tree->root);
    return shown->tree->node_count == 1 && (!first || !first->next || !first->next->next);
}

static void add_rows(struct grid *grid, void *context)
{
    const struct figure *figure = context;
    for (size_t i = 0; i < figure->view->tree_count; i++) {
        if (figure->has_brief_trees || !is_brief(&figure->view->trees[i]))
            add_tree(grid, figure, &figure->view->trees[i]);
    }
}

static const char *title_of(const struct figure *figure)
{
    static const char *const endings[] = {
        [PER_CALL] = " per call", [PER_SECOND] = " per second", [AS_IT_IS] = ""};
    const struct profile *profile = figure->view->profile;
    const struct measure *measure = &profile->measures[figure->column.measure];
    bool is_time = figure->column.measure == MEASURE_TIME;
    return arena_printf(profile->arena, "%s%s%s",
                        is_time ? (figure->column.self ? "self" : "time") : spell_measure(measure),
                        figure->column.self && !is_time ? RESULT_SELF_SUFFIX : "",
                        endings[figure->kind]);
}

static void print_figure(struct figure figure, const struct terminal *terminal)
{
    const struct profile *profile = figure.view->profile;
    struct arena *arena = profile->arena;
    const char *start = spell_time(arena, profile->shown.start);
    const char *end = spell_time(arena, profile->shown.end);
    struct grid grid = {
        .arena = arena, .title = title_of(&figure), .widest_name = figure.name_width};
    struct grid_column *bars =
        grid_add_column(&grid, arena_printf(arena, "%s %*s", start,
                                            (int)(figure.bar_count - strlen(start)) - 1, end));
    bars->width = MAX(figure.bar_count, strlen(bars->title));
    bars->left_aligned = true;
    for (const char *const *title = STRINGS("peak", "1st third", "3rd third", "change"); *title;
         title++)
        grid_add_column(&grid, *title);
    grid_measure(&grid, add_rows, &figure);
    if (grid.rows_added > 0)
        grid_print_measured(&grid, terminal, add_rows, &figure);
}

static struct figure figure_of(const struct view *view, size_t measure, enum curve_kind kind)
{
    bool is_self = view->options->self && measure_has_self(view->profile->measures, measure);
    bool is_metric = view->profile->measures[measure].kind == KIND_METRIC;
    return (struct figure){view, {measure, is_self}, .kind = is_metric ? AS_IT_IS : kind};
}

/* --value asks for one measure alone. */
static size_t list_figures(const struct view *view, struct figure figures[])
{
    size_t count = 0;
    if (view->value_measure != MEASURE_CALLS &&
        view->profile->measures[view->value_measure].kind != KIND_METRIC)
        figures[count++] = figure_of(view, view->value_measure, PER_CALL);
    if (!view->options->value)
        figures[count++] = figure_of(view, MEASURE_CALLS, PER_SECOND);
    figures[count++] = figure_of(view, view->value_measure, PER_SECOND);
    for (size_t i = BUILT_IN_MEASURES; i < view->measure_count && !view->options->value; i++)
        figures[count++] = figure_of(view, view->measures[i], PER_SECOND);
    return count;
}

static size_t widest_name(const struct view *view, const struct figure figures[], size_t count)
{
    size_t widest = 0;
    for (size_t i = 0; i < count; i++)
        widest = MAX(widest, strlen(title_of(&figures[i])));
    for (const struct view_tree *shown = view->trees; shown < view->trees + view->tree_count;
         shown++) {
        for (size_t i = 0; i < shown->count; i++)
            widest =
                MAX(widest, 2 * (size_t)shown->nodes[i]->depth + strlen(shown->nodes[i]->region));
    }
    return MIN(widest, WIDEST_NAMES);
}

void series_print_table(const struct view *view, const struct terminal *terminal)
{
    static const char *const blocks[LEVELS] = {" ",      "\u2581", "\u2582", "\u2583", "\u2584",
                                               "\u2585", "\u2586", "\u2587", "\u2588"};
    static const char *const digits[LEVELS] = {" ", "1", "2", "3", "4", "5", "6", "7", "8"};
    struct arena *arena = view->profile->arena;
    terminal_paragraph(terminal, STYLE_BOLD, "",
                       arena_printf(arena, "regionstat: %s", view_title(view->profile)));
    struct figure *figures = arena_alloc(arena, view->measure_count * sizeof(*figures));
    size_t count = list_figures(view, figures);
    size_t name_width = widest_name(view, figures, count);
    size_t room = terminal->width - MIN(terminal->width, name_width + NUMBERS_WIDTH);
    size_t brief_count = 0;
    for (size_t i = 0; i < view->tree_count; i++)
        brief_count += is_brief(&view->trees[i]);
    for (size_t i = 0; i < count; i++) {
        figures[i].has_brief_trees = brief_count == view->tree_count;
        figures[i].name_width = name_width;
        figures[i].bar_count = MIN(MAX(room, FEWEST_BARS), MOST_BARS);
        figures[i].levels = locale_is_utf8() ? blocks : digits;
        print_figure(figures[i], terminal);
    }
    print_table_notes(view, terminal);
    if (brief_count > 0 && brief_count < view->tree_count)
        terminal_paragraph(
            terminal, STYLE_PLAIN, "- ",
            arena_printf(arena, "Not drawn: %s with no regions and under three intervals.",
                         view->profile->options.by == BY_THREAD
                             ? spell_plural(arena, brief_count, "thread", "threads")
                             : spell_plural(arena, brief_count, "program", "programs")));
}
