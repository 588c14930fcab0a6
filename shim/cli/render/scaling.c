#include "cli/render/scaling.h"

#include <math.h>

#include "cli/profile/spell.h"
#include "cli/render/formats.h"
#include "results/cell.h"
#include "results/format.h"

/* A region that makes less use than this of what was added stands out. */
#define POOR_EFFICIENCY 0.5

enum figure { FIGURE_ELAPSED, FIGURE_SPEEDUP, FIGURE_EFFICIENCY, FIGURE_COUNT };
static const char *const figure_columns[FIGURE_COUNT] = {RESULT_ELAPSED, "speedup", "efficiency"};

static amount figure_of(const struct scaling_cell *cell, enum figure figure)
{
    return figure == FIGURE_ELAPSED   ? cell->elapsed.number
           : figure == FIGURE_SPEEDUP ? cell->speedup
                                      : cell->efficiency;
}

static void add_figure(struct grid *grid, const struct profile *profile,
                       const struct scaling_cell *cell, enum figure figure, bool is_estimate)
{
    struct arena *arena = &grid->scratch;
    if (figure == FIGURE_ELAPSED)
        grid_add_cell(grid, STYLE_PLAIN,
                      spell_value(arena, &profile->measures[MEASURE_ELAPSED], cell->elapsed));
    else if (isnan(cell->speedup))
        grid_add_cell(grid, STYLE_DIM, "-");
    else
        grid_add_cell(
            grid, cell->efficiency < POOR_EFFICIENCY ? STYLE_YELLOW : STYLE_PLAIN,
            figure == FIGURE_SPEEDUP
                ? arena_printf(arena, "%s%.2f", is_estimate ? "~" : "", cell->speedup)
                : arena_printf(arena, "%s%.0f%%", is_estimate ? "~" : "", 100 * cell->efficiency));
}

static void print_figure(const struct scaling *scaling, const struct scaling_series *series,
                         enum figure figure, const struct terminal *terminal)
{
    static const char *const titles[FIGURE_COUNT] = {"elapsed", "speed-up", "efficiency"};
    const struct profile *profile = scaling->profile;
    struct grid grid = {.arena = profile->arena, .title = titles[figure]};
    for (size_t i = 0; i < series->point_count; i++)
        grid_add_column(
            &grid, arena_printf(grid.arena, "%s=%.15g", scaling->label, series->points[i].value));
    grid_add_heading(&grid, series->title);
    for (size_t row = 0; row < series->row_count; row++) {
        const struct node *path = series->rows[row];
        grid_add_row(&grid, 0, path->depth > 1 ? path->path + 1 : path->region, "");
        bool base_is_estimate = scaling_cell(scaling, series, 0, path).elapsed.scaled;
        for (size_t i = 0; i < series->point_count; i++) {
            const struct scaling_cell cell = scaling_cell(scaling, series, i, path);
            add_figure(&grid, profile, &cell, figure, base_is_estimate || cell.elapsed.scaled);
        }
    }
    grid_print(&grid, terminal);
}

void scaling_print_table(const struct view *view, const struct terminal *terminal)
{
    const struct scaling *scaling = view->scaling;
    struct arena *arena = view->profile->arena;
    terminal_paragraph(terminal, STYLE_BOLD, "",
                       arena_printf(arena, "regionstat: scaling with %s, from %s", scaling->label,
                                    view_title(view->profile)));
    note_set notes = 0;
    for (size_t i = 0; i < scaling->series_count; i++) {
        const struct scaling_series *series = scaling->series[i];
        /* A launcher or a helper, which has no regions, is not worth three tables. */
        bool is_minor =
            i > 0 && series->paths.node_count == 1 && scaling->series[0]->paths.node_count > 1;
        for (enum figure figure = 0; figure < (is_minor ? 1 : FIGURE_COUNT); figure++)
            print_figure(scaling, series, figure, terminal);
        for (size_t row = 0; row < series->row_count; row++)
            notes |= series->rows[row]->notes;
    }
    fputc('\n', terminal->stream);
    terminal_paragraph(
        terminal, STYLE_PLAIN, "- ",
        arena_printf(
            arena,
            "Speed-up is over the first column. Efficiency is the speed-up over the growth in %s.",
            scaling->label));
    if (notes & NOTE_BIT(NOTE_ESTIMATED))
        terminal_paragraph(
            terminal, STYLE_PLAIN, "- ",
            arena_printf(arena, "Where a region is marked, %s.", note_meanings[NOTE_ESTIMATED]));
    print_findings(&view->findings, terminal);
}

static void put_cell(struct text *out, const char *text)
{
    cell_add_text(out, text);
    text_add_char(out, ',');
}

static void put_number(struct text *out, amount number)
{
    amount_add(out, number);
    text_add_char(out, ',');
}

static void put_header(const struct view *view, struct text *out)
{
    put_cell(out, view->scaling->column);
    text_add(out, view->profile->options.flat ? "series,run,runs,program,region,"
                                              : "series,run,runs,program,region,path,depth,");
    for (size_t i = 0; i < view->measure_count; i++) {
        const char *name = view->profile->measures[view->measures[i]].name;
        put_cell(out, name);
        if (measure_has_self(view->profile->measures, view->measures[i]))
            put_cell(out, arena_printf(view->profile->arena, "%s" RESULT_SELF_SUFFIX, name));
    }
    TEXT_ADD(out, figure_columns[FIGURE_SPEEDUP], ",", figure_columns[FIGURE_EFFICIENCY],
             ",notes\n");
}

static void put_row(const struct view *view, const struct scaling_series *series, size_t index,
                    const struct node *path, struct text *out)
{
    const struct scaling_point *point = &series->points[index];
    put_number(out, point->value);
    put_cell(out, series->title);
    put_cell(out, point->runs[0]->process.run);
    put_number(out, point->run_count);
    put_cell(out, series->paths.process.program);
    put_cell(out, path->region);
    if (!view->profile->options.flat) {
        put_cell(out, path->path);
        put_number(out, path->depth);
    }
    for (size_t i = 0; i < view->measure_count; i++) {
        for (int self = 0; self <= measure_has_self(view->profile->measures, view->measures[i]);
             self++) {
            struct value value = scaling_value(view->scaling, point, path,
                                               (struct column_ref){view->measures[i], self});
            put_number(out, value.partial ? NAN : value.number);
        }
    }
    const struct scaling_cell cell = scaling_cell(view->scaling, series, index, path);
    put_number(out, cell.speedup);
    put_number(out, cell.efficiency);
    TEXT_ADD(out, cell.elapsed.scaled ? note_word(NOTE_ESTIMATED) : "", "\n");
}

void scaling_print_csv(const struct view *view, struct text *out)
{
    put_header(view, out);
    for (size_t i = 0; i < view->scaling->series_count; i++) {
        const struct scaling_series *series = view->scaling->series[i];
        for (size_t row = 0; row < series->row_count; row++) {
            for (size_t point = 0; point < series->point_count; point++)
                put_row(view, series, point, series->rows[row], out);
        }
    }
}

static void add_points(struct json *json, const struct scaling_series *series)
{
    json_open(json, "points", '[');
    for (const struct scaling_point *point = series->points;
         point < series->points + series->point_count; point++) {
        json_open(json, NULL, '{');
        json_number(json, "value", point->value);
        json_open(json, "runs", '[');
        for (size_t i = 0; i < point->run_count; i++)
            json_string(json, NULL, point->runs[i]->process.run);
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_region(struct json *json, const struct scaling *scaling,
                       const struct scaling_series *series, const struct node *path)
{
    json_open(json, NULL, '{');
    json_string(json, "region", path->region);
    json_optional(json, "path", scaling->profile->options.flat ? NULL : path->path);
    json_flag(json, note_word(NOTE_ESTIMATED), path->notes & NOTE_BIT(NOTE_ESTIMATED));
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        json_open(json, figure_columns[figure], '[');
        for (size_t i = 0; i < series->point_count; i++) {
            const struct scaling_cell cell = scaling_cell(scaling, series, i, path);
            json_number(json, NULL, figure_of(&cell, figure));
        }
        json_close(json, ']');
    }
    json_close(json, '}');
}

void scaling_add_json(struct json *json, const struct scaling *scaling)
{
    json_open(json, "scaling", '{');
    json_string(json, "label", scaling->label);
    json_open(json, "series", '[');
    for (size_t i = 0; i < scaling->series_count; i++) {
        const struct scaling_series *series = scaling->series[i];
        json_open(json, NULL, '{');
        json_string(json, "title", series->title);
        json_string(json, "program", series->paths.process.program);
        add_points(json, series);
        json_open(json, "regions", '[');
        for (size_t row = 0; row < series->row_count; row++)
            add_region(json, scaling, series, series->rows[row]);
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}
