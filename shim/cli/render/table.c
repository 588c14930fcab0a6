#include <math.h>
#include <string.h>

#include "cli/profile/spell.h"
#include "cli/render/formats.h"
#include "cli/render/hot_section.h"
#include "cli/render/mpi_section.h"
#include "results/format.h"

/* A region that takes this share of its program's time by itself stands out. */
#define HOT_PERCENT 20
/* So does a member that takes this much longer than the mean. */
#define LAGGING_RATIO 1.2

struct table {
    const struct view *view;
    const struct profile *profile;
    struct arena *arena;
    note_set on_some_rows;
    note_set on_every_row; /* these need no mark */
    size_t *measures;      /* the events and metrics that have a value to show */
    size_t measure_count;
    bool sums_threads;
    bool has_regions;      /* without any, calls are threads and all time is self time */
    enum level level;      /* of the spread that is being printed */
    note_set marked_notes; /* the last that were spelt, as `marks` */
    const char *marks;
};

static bool has_a_value(const struct view *view, size_t measure)
{
    for (size_t i = 0; i < view->tree_count; i++) {
        for (size_t j = 0; j < view->trees[i].count; j++) {
            if (!isnan(node_total(view->profile, view->trees[i].nodes[j], measure)))
                return true;
        }
    }
    return false;
}

static void survey_rows(struct table *table)
{
    const struct view *view = table->view;
    table->on_every_row = ~(note_set)0;
    for (size_t i = 0; i < view->tree_count; i++) {
        table->has_regions |= view->trees[i].tree->node_count > 1;
        for (size_t j = 0; j < view->trees[i].count; j++) {
            const struct node *node = view->trees[i].nodes[j];
            table->on_some_rows |= node->notes;
            table->on_every_row &= node->notes;
            table->sums_threads |= node_counts(table->profile, node).threads > 1;
        }
    }
    for (size_t i = BUILT_IN_MEASURES; i < view->measure_count; i++) {
        if (has_a_value(view, view->measures[i]))
            *ARENA_PUSH(table->arena, table->measures, table->measure_count) = view->measures[i];
    }
}

static int footnote_number(const struct table *table, enum note note)
{
    note_set marked = table->on_some_rows & ~table->on_every_row;
    return 1 + __builtin_popcount(marked & (NOTE_BIT(note) - 1));
}

static const char *footnote_marks(struct table *table, const struct node *node)
{
    if (!(node->notes & ~table->on_every_row))
        return "";
    if (node->notes == table->marked_notes)
        return table->marks;
    const char *marks = NULL;
    for (enum note note = 0; note < NOTE_COUNT; note++) {
        if (node->notes & ~table->on_every_row & NOTE_BIT(note))
            marks = arena_printf(table->arena, "%s%s%d", marks ? marks : "", marks ? "," : "",
                                 footnote_number(table, note));
    }
    table->marked_notes = node->notes;
    return table->marks = arena_printf(table->arena, " [%s]", marks);
}

static const char *tree_heading(const struct table *table, const struct call_tree *tree)
{
    struct arena *arena = table->arena;
    const char *title = view_tree_title(table->profile, tree);
    const struct node_counts counts = node_counts(table->profile, tree->root);
    if (table->profile->options.by == BY_THREAD || counts.threads == 0)
        return title;
    const char *owners = NULL;
    if (counts.ranks > 0 && grouping_joins_ranks(table->profile->options.by))
        owners = spell_plural(arena, counts.ranks, "rank", "ranks");
    else if (tree->process_count > table->profile->repeats)
        owners = spell_plural(arena, (amount)tree->process_count / (amount)table->profile->repeats,
                              "process", "processes");
    const char *idle = "";
    if (counts.idle_threads > 0)
        idle = arena_printf(arena, "; not in the summed times: %s for %s in all",
                            spell_plural(arena, counts.idle_threads, "idle thread", "idle threads"),
                            spell_time(arena, counts.idle_ns));
    return arena_printf(
        arena, "%s: %s%s%s%s", title, owners ? owners : "", owners ? ", " : "",
        spell_plural(arena, counts.threads - counts.idle_threads, "thread", "threads"), idle);
}

static void add_value(struct grid *grid, const struct profile *profile, const struct node *node,
                      struct column_ref column)
{
    struct value value = node_working_value(profile, node, column);
    enum style style = isnan(value.number) ? STYLE_DIM : value.partial ? STYLE_YELLOW : STYLE_PLAIN;
    grid_add_cell(grid, style,
                  spell_value(&grid->scratch, &profile->measures[column.measure], value));
}

static bool shows_self(const struct table *table, size_t measure)
{
    return table->view->options->self && table->profile->measures[measure].kind == KIND_EVENT;
}

static void add_self_time(struct grid *grid, const struct profile *profile,
                          const struct call_tree *tree, const struct node *node)
{
    const struct column_ref self_time = {MEASURE_TIME, true};
    add_value(grid, profile, node, self_time);
    double share = (double)(100 * node_working_value(profile, node, self_time).number /
                            node_working_value(profile, tree->root,
                                               (struct column_ref){.measure = MEASURE_TIME})
                                .number);
    if (isfinite(share))
        grid_add_cell(grid, share >= HOT_PERCENT ? STYLE_BOLD : STYLE_PLAIN,
                      spell_fixed(&grid->scratch, share, 1, "%"));
    else
        grid_add_cell(grid, STYLE_DIM, "-");
}

/* Threads without regions take a row each, under one heading for their process. */
static bool lists_threads(const struct table *table)
{
    return !table->has_regions && table->profile->options.by == BY_THREAD;
}

static void add_totals(struct table *table, struct grid *grid, const struct call_tree *tree,
                       const struct node *node)
{
    const struct profile *profile = table->profile;
    grid_add_row(grid, profile->options.flat ? 0 : node->depth,
                 lists_threads(table) ? view_thread_title(profile, tree) : node->region,
                 footnote_marks(table, node));
    add_value(grid, profile, node, (struct column_ref){.measure = MEASURE_ELAPSED});
    if (table->has_regions)
        add_value(grid, profile, node, (struct column_ref){.measure = MEASURE_CALLS});
    if (table->sums_threads)
        add_value(grid, profile, node, (struct column_ref){.measure = MEASURE_TIME});
    if (table->has_regions)
        add_self_time(grid, profile, tree, node);
    for (size_t i = 0; i < table->measure_count; i++)
        add_value(grid, profile, node,
                  (struct column_ref){table->measures[i], shows_self(table, table->measures[i])});
}

static void add_total_rows(struct grid *grid, void *context)
{
    struct table *table = context;
    const char *before = NULL;
    for (size_t i = 0; i < table->view->tree_count; i++) {
        const struct view_tree *shown = &table->view->trees[i];
        const char *heading = lists_threads(table)
                                  ? view_owner_title(table->profile, &shown->tree->process)
                                  : tree_heading(table, shown->tree);
        if (!lists_threads(table) || shown->tree->thread_index == 0 || !text_equal(heading, before))
            grid_add_heading(grid, heading);
        before = heading;
        for (size_t j = 0; j < shown->count; j++)
            add_totals(table, grid, shown->tree, shown->nodes[j]);
    }
}

static void print_totals(struct table *table, const struct terminal *terminal)
{
    struct grid grid = {.arena = table->arena, .title = lists_threads(table) ? "thread" : "region"};
    grid_add_column(&grid, "elapsed");
    if (table->has_regions)
        grid_add_column(&grid, "calls");
    if (table->sums_threads)
        grid_add_column(&grid, "summed time");
    if (table->has_regions) {
        grid_add_column(&grid, "self");
        grid_add_column(&grid, "self%");
    }
    bool after_hardware = false;
    for (size_t i = 0; i < table->measure_count; i++) {
        const struct measure *measure = &table->profile->measures[table->measures[i]];
        const char *title =
            arena_printf(table->arena, "%s%s", measure->name,
                         shows_self(table, table->measures[i]) ? RESULT_SELF_SUFFIX : "");
        grid_add_column(&grid, title)->breaks_well = measure->hardware && !after_hardware;
        after_hardware |= measure->hardware;
    }
    grid_measure(&grid, add_total_rows, table);
    grid_print_measured(&grid, terminal, add_total_rows, table);
}

/* A rank or a repeat takes as long as its slowest thread, not as all of them together. */
static size_t spread_measure(const struct table *table, enum level level)
{
    return table->view->options->value || level == OVER_THREADS ? table->view->value_measure
                                                                : MEASURE_ELAPSED;
}

static void add_range(const struct table *table, struct grid *grid, const struct call_tree *tree,
                      const struct node *node, enum level level)
{
    const struct profile *profile = table->profile;
    struct arena *arena = &grid->scratch;
    const struct measure *measure = &profile->measures[spread_measure(table, level)];
    struct range range = node_range(profile, node, level, spread_measure(table, level));
    grid_add_cell(grid, STYLE_PLAIN,
                  spell_count(arena, (amount)range.count /
                                         (amount)(level == OVER_REPEATS ? 1 : profile->repeats)));
    grid_add_cell(grid, STYLE_PLAIN, spell_number(arena, measure, range.min));
    grid_add_cell(grid, STYLE_PLAIN, spell_number(arena, measure, range.mean));
    grid_add_cell(grid, STYLE_PLAIN, spell_number(arena, measure, range.max));
    if (range.mean <= 0)
        return;
    enum style style = range.max >= LAGGING_RATIO * range.mean ? STYLE_YELLOW : STYLE_PLAIN;
    grid_add_cell(grid, style, arena_printf(arena, "%.2f", range.max / range.mean));
    if (range.max > range.min)
        grid_add_cell(grid, style, member_name(profile, tree, level, range.max_at));
}

static bool has_spread(const struct table *table, const struct node *node, enum level level)
{
    size_t alone = level == OVER_REPEATS ? 1 : table->profile->repeats;
    return node_range(table->profile, node, level, spread_measure(table, level)).count > alone;
}

/* A region of one member has no row, unless its name is needed for those inside it. */
static void add_ranges(const struct table *table, struct grid *grid, const struct view_tree *shown,
                       enum level level)
{
    bool *needed = arena_alloc(table->arena, shown->tree->node_count * sizeof(*needed));
    for (size_t i = shown->count; i-- > 0;) {
        const struct node *node = shown->nodes[i];
        needed[node->order] |= has_spread(table, node, level);
        if (needed[node->order] && node->parent)
            needed[node->parent->order] = true;
    }
    if (needed[shown->tree->root->order] && table->view->tree_count > 1)
        grid_add_heading(grid, view_tree_title(table->profile, shown->tree));
    for (size_t i = 0; i < shown->count; i++) {
        const struct node *node = shown->nodes[i];
        if (needed[node->order])
            grid_add_row(grid, table->profile->options.flat ? 0 : node->depth, node->region, "");
        if (has_spread(table, node, level))
            add_range(table, grid, shown->tree, node, level);
    }
}

static void add_spread_rows(struct grid *grid, void *context)
{
    const struct table *table = context;
    for (size_t i = 0; i < table->view->tree_count; i++)
        add_ranges(table, grid, &table->view->trees[i], table->level);
}

static void print_spread(struct table *table, const struct terminal *terminal, enum level level)
{
    const struct measure *shown = &table->profile->measures[spread_measure(table, level)];
    const char *measure =
        level == OVER_THREADS && shown->kind == KIND_BUILT_IN && shown->nanoseconds
            ? "time"
            : spell_measure(shown);
    struct grid grid = {.arena = table->arena,
                        .title =
                            arena_printf(table->arena, "%s per %.*s", measure,
                                         (int)strlen(level_names[level]) - 1, level_names[level])};
    const char *const titles[] = {level_names[level], "min", "mean", "max", "max/mean"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        grid_add_column(&grid, titles[i]);
    grid_add_column(&grid, "max in")->left_aligned = true;
    table->level = level;
    grid_measure(&grid, add_spread_rows, table);
    if (grid.row_count > 0)
        grid_print_measured(&grid, terminal, add_spread_rows, table);
}

void print_findings(const struct findings *findings, const struct terminal *terminal)
{
    static const enum style styles[] = {STYLE_PLAIN, STYLE_YELLOW, STYLE_RED};
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        struct arena scratch = {0};
        size_t length = strlen(finding->text) - finding->unbroken_length;
        terminal_paragraph(terminal, styles[finding->severity], "- ",
                           arena_strndup(&scratch, finding->text, length));
        if (finding->unbroken_length > 0)
            fprintf(terminal->stream, "  %s\n", spell_printable(&scratch, finding->text + length));
        arena_release(&scratch);
    }
}

static void print_notes(const struct table *table, const struct terminal *terminal)
{
    struct arena *arena = table->arena;
    size_t past_top = 0;
    for (size_t i = 0; i < table->view->tree_count; i++)
        past_top += table->view->trees[i].past_top;
    if (table->on_some_rows || table->view->findings.count > 0 || past_top > 0)
        fputc('\n', terminal->stream);
    for (enum note note = 0; note < NOTE_COUNT; note++) {
        if (!(table->on_some_rows & NOTE_BIT(note)))
            continue;
        bool everywhere = table->on_every_row & NOTE_BIT(note);
        if (!everywhere && table->view->series)
            continue;
        terminal_paragraph(terminal, STYLE_PLAIN,
                           everywhere ? "- "
                                      : arena_printf(arena, "[%d] ", footnote_number(table, note)),
                           arena_printf(arena, "%s%s: %s.", note_word(note),
                                        everywhere ? " (every row)" : "", note_meanings[note]));
    }
    print_findings(&table->view->findings, terminal);
    if (past_top > 0)
        terminal_paragraph(
            terminal, STYLE_PLAIN, "- ",
            arena_printf(arena,
                         "Not shown: %s; 'regionstat report' without --top "
                         "has them all.",
                         spell_plural(arena, past_top, "smaller region", "smaller regions")));
}

void print_table_notes(const struct view *view, const struct terminal *terminal)
{
    struct table table = {.view = view, .profile = view->profile, .arena = view->profile->arena};
    survey_rows(&table);
    print_notes(&table, terminal);
}

void print_table(const struct view *view, const struct terminal *terminal)
{
    const struct profile *profile = view->profile;
    struct table table = {.view = view, .profile = profile, .arena = profile->arena};
    if (!view->options->hot.is_alone)
        survey_rows(&table);
    terminal_paragraph(terminal, STYLE_BOLD, "",
                       arena_printf(table.arena, "regionstat: %s", view_title(profile)));
    if (view->tree_count > 0 && !view->options->hot.is_alone) {
        print_totals(&table, terminal);
        print_spread(&table, terminal, profile->options.over);
        if (profile->options.over != OVER_REPEATS)
            print_spread(&table, terminal, OVER_REPEATS);
        mpi_section_print(view, terminal);
    }
    hot_section_print(view, terminal);
    print_notes(&table, terminal);
    hot_section_print_advice(view, terminal);
}
