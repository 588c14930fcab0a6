#include "cli/render/diff.h"

#include <math.h>
#include <string.h>

#include "cli/profile/spell.h"
#include "results/cell.h"
#include "results/format.h"

static const struct {
    const char *word;
    enum style style;
    bool goes_without_saying;
} verdicts[] = {
    [VERDICT_UNMEASURED] = {"unmeasured", STYLE_DIM, true},
    [VERDICT_ADDED] = {"added", STYLE_YELLOW, false},
    [VERDICT_REMOVED] = {"removed", STYLE_YELLOW, false},
    [VERDICT_PARTIAL] = {"partial", STYLE_YELLOW, false},
    [VERDICT_OTHER_SOURCE] = {"other source", STYLE_YELLOW, false},
    [VERDICT_SAME] = {"same", STYLE_DIM, true},
    [VERDICT_UNTESTED] = {"changed", STYLE_PLAIN, true},
    [VERDICT_NOISE] = {"noise", STYLE_DIM, false},
    [VERDICT_HIGHER] = {"higher", STYLE_RED, false},
    [VERDICT_LOWER] = {"lower", STYLE_GREEN, false},
};

static struct column_ref column_for(const struct view *view, size_t measure)
{
    return (struct column_ref){measure, view->options->self &&
                                            measure_has_self(view->profile->measures, measure)};
}

static size_t most_trials(const struct comparison *comparison, enum side side)
{
    size_t most = 0;
    for (size_t i = 0; i < comparison->united.tree_count; i++) {
        size_t trials = pairing_of(comparison->united.trees[i])->trial_counts[side];
        most = trials > most ? trials : most;
    }
    return most;
}

/* Otherwise summed time is elapsed time. */
static bool sums_threads(const struct comparison *comparison)
{
    for (enum side side = OLD; side < SIDES; side++) {
        const struct profile *profile = comparison->sides[side];
        for (size_t i = 0; i < profile->tree_count; i++) {
            if (node_counts(profile, profile->trees[i]->root).threads != 1)
                return true;
        }
    }
    return false;
}

static const char *pairing_title(struct arena *arena, const struct pairing *pairing)
{
    const char *const *programs = pairing->programs;
    if (programs[OLD] && programs[NEW] && strcmp(programs[OLD], programs[NEW]) != 0)
        return arena_printf(arena, "%s -> %s", programs[OLD], programs[NEW]);
    return pairing->united.process.program;
}

static double most_idle_threads(const struct comparison *comparison, const struct pairing *pairing,
                                enum side side)
{
    double most = 0;
    for (size_t i = 0; i < pairing->trial_counts[side]; i++) {
        const struct node *root = pairing->trials[side][i]->root;
        most = fmax(most, node_counts(comparison->sides[side], root).idle_threads);
    }
    return most;
}

/* Otherwise a thread that is idle on one side alone would pass for a change of time. */
static void remark_on_idle_threads(const struct comparison *comparison, const struct view *view,
                                   const struct terminal *terminal)
{
    struct arena *arena = view->profile->arena;
    for (size_t i = 0; i < view->tree_count; i++) {
        const struct pairing *pairing = pairing_of(view->trees[i].tree);
        double old = most_idle_threads(comparison, pairing, OLD);
        double new = most_idle_threads(comparison, pairing, NEW);
        if (old == new || !pairing->trial_counts[OLD] || !pairing->trial_counts[NEW])
            continue;
        terminal_paragraph(
            terminal, STYLE_PLAIN, "- ",
            arena_printf(arena,
                         "The summed time of (thread) leaves out idle threads, of which %s has %s "
                         "in the old results and %s in the new.%s",
                         pairing_title(arena, pairing), spell_count(arena, old),
                         spell_count(arena, new),
                         old == 0 ? " A CSV that version 0.1 saved takes none for idle." : ""));
    }
}

static void add_change(struct grid *grid, const struct measure *measure,
                       const struct change *change, const bool repeated[SIDES])
{
    struct arena *arena = &grid->scratch;
    for (enum side side = OLD; side < SIDES; side++) {
        const struct estimate *estimate = &change->sides[side];
        double spread = 100 * estimate->deviation / fabs((double)estimate->mean.number);
        grid_add_cell(grid, STYLE_PLAIN, spell_value(arena, measure, estimate->mean));
        if (repeated[side])
            grid_add_cell(grid, STYLE_DIM,
                          isfinite(spread) ? arena_printf(arena, "%.1f%%", spread) : "");
    }
    enum style style = verdicts[change->verdict].style;
    /* Whether more of a metric or a value is better, only its user knows. */
    if (((measure->kind == KIND_METRIC && !measure->per_mille) || measure->is_value) &&
        (style == STYLE_RED || style == STYLE_GREEN))
        style = STYLE_BOLD;
    grid_add_cell(grid, style, spell_change(arena, change->percent));
    if (!verdicts[change->verdict].goes_without_saying)
        grid_add_cell(grid, style, verdicts[change->verdict].word);
}

/* The table of one column. */
struct changes {
    const struct comparison *comparison;
    const struct view *view;
    struct column_ref column;
    bool repeated[SIDES];
    unsigned verdicts; /* that it holds, one bit each */
    bool has_estimate;
};

static void add_columns(struct grid *grid, struct changes *changes)
{
    for (enum side side = OLD; side < SIDES; side++) {
        changes->repeated[side] = most_trials(changes->comparison, side) > 1;
        grid_add_column(grid, side_names[side]);
        if (changes->repeated[side])
            grid_add_column(grid, "+-");
    }
    grid_add_column(grid, "change");
    grid_add_column(grid, "")->left_aligned = true;
}

static void add_rows(struct grid *grid, void *context)
{
    struct changes *changes = context;
    const struct view *view = changes->view;
    const struct measure *measure = &view->profile->measures[changes->column.measure];
    for (const struct view_tree *shown = view->trees; shown < view->trees + view->tree_count;
         shown++) {
        const struct pairing *pairing = pairing_of(shown->tree);
        const char *title = pairing_title(grid->arena, pairing);
        if (view->tree_count > 1 || strcmp(title, shown->tree->process.program) != 0)
            grid_add_heading(grid, title);
        for (size_t i = 0; i < shown->count; i++) {
            const struct node *node = shown->nodes[i];
            struct change change =
                comparison_change(changes->comparison, pairing, node, changes->column);
            grid_add_row(grid, view->profile->options.flat ? 0 : node->depth, node->region, "");
            add_change(grid, measure, &change, changes->repeated);
            changes->has_estimate |= change.sides[OLD].mean.scaled || change.sides[NEW].mean.scaled;
            if (!isnan(change.sides[OLD].mean.number) || !isnan(change.sides[NEW].mean.number))
                changes->verdicts |= 1U << change.verdict;
        }
    }
}

void comparison_print_table(const struct comparison *comparison, const struct view *view,
                            const struct terminal *terminal)
{
    struct arena *arena = view->profile->arena;
    for (enum side side = OLD; side < SIDES; side++)
        terminal_paragraph(terminal, STYLE_BOLD, arena_printf(arena, "%s: ", side_names[side]),
                           view_title(comparison->sides[side]));
    const char *unchanged = NULL;
    bool has_estimate = false;
    for (size_t i = 0; i < view->measure_count; i++) {
        static const size_t leading[] = {MEASURE_ELAPSED, MEASURE_TIME, MEASURE_CALLS};
        struct column_ref column =
            column_for(view, i < COUNT_OF(leading) ? leading[i] : view->measures[i]);
        if (column.measure == MEASURE_TIME && !column.self && !sums_threads(comparison))
            continue;
        struct arena scratch = {0};
        struct grid grid = {
            .arena = &scratch,
            .title =
                arena_printf(arena, "%s%s", spell_measure(&view->profile->measures[column.measure]),
                             column.self ? RESULT_SELF_SUFFIX : ""),
        };
        struct changes changes = {.comparison = comparison, .view = view, .column = column};
        add_columns(&grid, &changes);
        grid_measure(&grid, add_rows, &changes);
        has_estimate |= changes.has_estimate && column.measure == MEASURE_ELAPSED;
        if (changes.verdicts == 1U << VERDICT_SAME && column.measure != MEASURE_ELAPSED)
            unchanged =
                unchanged ? arena_printf(arena, "%s, %s", unchanged, grid.title) : grid.title;
        else if (changes.verdicts)
            grid_print_measured(&grid, terminal, add_rows, &changes);
        arena_release(&grid.scratch);
        arena_release(&scratch);
    }
    fputc('\n', terminal->stream);
    if (has_estimate)
        terminal_paragraph(
            terminal, STYLE_PLAIN, "- ",
            arena_printf(arena, "Where a region is marked, %s.", note_meanings[NOTE_ESTIMATED]));
    remark_on_idle_threads(comparison, view, terminal);
    if (unchanged)
        terminal_paragraph(terminal, STYLE_PLAIN, "- ",
                           arena_printf(arena, "The same in every region: %s.", unchanged));
    size_t old_trials = most_trials(comparison, OLD);
    size_t new_trials = most_trials(comparison, NEW);
    terminal_paragraph(
        terminal, STYLE_PLAIN, "- ",
        old_trials < 2 && new_trials < 2
            ? "One run on each side cannot tell change from noise; 'regionstat run --repeat 5' can."
            : arena_printf(
                  arena,
                  "Means of %zu old and %zu new runs; +- is the standard deviation. A change "
                  "is noise unless it passes Welch's t-test at 95%%.",
                  old_trials, new_trials));
}

static void add_csv_row(struct text *out, const struct view *view, const struct pairing *pairing,
                        const struct node *node, const char *name, const struct change *change)
{
    const char *const texts[] = {pairing->united.process.program, node->region,
                                 view->profile->options.flat ? "" : node->path, name};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        cell_add_text(out, texts[i]);
        text_add_char(out, ',');
    }
    const struct estimate *old = &change->sides[OLD];
    const struct estimate *new = &change->sides[NEW];
    const amount numbers[] = {old->mean.number, new->mean.number, old->deviation, new->deviation,
                              change->percent};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        amount_add(out, numbers[i]);
        text_add_char(out, ',');
    }
    TEXT_ADD(out, verdicts[change->verdict].word, "\n");
}

void comparison_print_csv(const struct comparison *comparison, const struct view *view,
                          struct text *out)
{
    text_add(out, "program,region,path,column,old,new,old_stddev,new_stddev,percent,verdict\n");
    struct arena *arena = view->profile->arena;
    const char **names = arena_alloc(arena, view->measure_count * sizeof(*names));
    for (size_t i = 0; i < view->measure_count; i++)
        names[i] = arena_printf(arena, "%s%s", view->profile->measures[view->measures[i]].name,
                                column_for(view, view->measures[i]).self ? RESULT_SELF_SUFFIX : "");
    for (const struct view_tree *shown = view->trees; shown < view->trees + view->tree_count;
         shown++) {
        const struct pairing *pairing = pairing_of(shown->tree);
        for (size_t i = 0; i < shown->count; i++) {
            for (size_t j = 0; j < view->measure_count; j++) {
                struct column_ref column = column_for(view, view->measures[j]);
                struct change change =
                    comparison_change(comparison, pairing, shown->nodes[i], column);
                add_csv_row(out, view, pairing, shown->nodes[i], names[j], &change);
            }
        }
    }
}
