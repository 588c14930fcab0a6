/* The sums under the result files' own column names, so that `report` and `diff` can read them. */
#include <math.h>
#include <string.h>

#include "cli/profile/completeness.h"
#include "cli/profile/definitions.h"
#include "cli/profile/hot.h"
#include "cli/profile/interval_walk.h"
#include "cli/profile/launches.h"
#include "cli/profile/percentiles.h"
#include "cli/render/formats.h"
#include "results/cell.h"
#include "results/format.h"

/* The header and the rows come from one walk over the columns, so they cannot disagree. */
struct sheet {
    const struct view *view;
    struct arena *arena;
    struct text *out;
    bool is_header;
    const char **labels;
    size_t label_count;
    const char *definitions;
    struct interval time; /* of the line, in a series */
    /* With --hot, a line is one function's, or one source line's. */
    const struct hot_tree *hot_tree;
    const struct hot_function *function;
    const struct hot_line *line;
    struct arena scratch; /* for the texts of a line */
};

static void put_text(struct sheet *sheet, const char *column, const char *text)
{
    cell_add_text(sheet->out, sheet->is_header ? column : text);
    text_add_char(sheet->out, ',');
}

static void put_number(struct sheet *sheet, const char *column, const char *suffix, amount number)
{
    if (sheet->is_header)
        cell_add_text(sheet->out, arena_printf(sheet->arena, "%s%s", column, suffix));
    else
        amount_add(sheet->out, number);
    text_add_char(sheet->out, ',');
}

static void put_field(struct sheet *sheet, enum result_column field, amount number)
{
    put_number(sheet, result_columns[field].name, "", number < 0 ? NAN : number);
}

static void collect_labels(struct sheet *sheet, const struct merged_process *process)
{
    for (size_t i = 0; i < process->label_count; i++) {
        size_t known = 0;
        while (known < sheet->label_count &&
               strcasecmp(sheet->labels[known], process->labels[i].column) != 0)
            known++;
        if (known == sheet->label_count)
            *ARENA_PUSH(sheet->arena, sheet->labels, sheet->label_count) =
                process->labels[i].column;
    }
}

static bool names_runs(enum grouping by)
{
    return by == BY_THREAD || by == BY_PROCESS || by == BY_RUN;
}

static void put_owner(struct sheet *sheet, const struct call_tree *tree)
{
    const struct merged_process *process = &tree->process;
    enum grouping by = sheet->view->profile->options.by;
    bool one_process = by == BY_THREAD || by == BY_PROCESS;
    if (names_runs(by)) {
        put_text(sheet, result_columns[COLUMN_RUN].name, process->run);
        put_text(sheet, extra_columns[EXTRA_REPEAT_OF],
                 process->repeat_of ? process->repeat_of : "");
        for (size_t i = 0; i < sheet->label_count; i++)
            put_text(sheet, sheet->labels[i], process_label(process, sheet->labels[i]));
    }
    if (one_process || by == BY_HOST)
        put_text(sheet, result_columns[COLUMN_HOST].name, process->host);
    if (one_process || by == BY_RANK)
        put_field(sheet, COLUMN_RANK, process->rank);
    if (one_process)
        put_field(sheet, COLUMN_PID, process->pid);
    put_text(sheet, result_columns[COLUMN_PROGRAM].name, process->program);
    if (by == BY_THREAD) {
        put_field(sheet, COLUMN_THREAD_INDEX, tree->thread_index);
        put_field(sheet, COLUMN_TID, tree->tid);
        put_text(sheet, result_columns[COLUMN_THREAD].name, tree->thread);
    }
}

static void put_measure(struct sheet *sheet, const struct node *node, size_t index)
{
    const struct profile *profile = sheet->view->profile;
    const struct measure *measure = &profile->measures[index];
    put_number(sheet, measure->name, "", node_total(profile, node, index));
    if (measure_has_self(profile->measures, index))
        put_number(sheet, measure->name, RESULT_SELF_SUFFIX,
                   node_value(profile, node, (struct column_ref){index, true}).number);
    if (measure->hardware)
        put_number(sheet, measure->name, RESULT_COVERAGE_SUFFIX,
                   node_coverage(profile, node, index));
    for (int column = sheet->view->series ? COLUMN_OVERHEAD_NS : FIRST_CALL_COLUMN;
         index == MEASURE_TIME && column <= LAST_CALL_COLUMN; column++)
        put_field(sheet, column, node_call_column(profile, node, column));
}

static void put_histogram(struct sheet *sheet, const struct node *node)
{
    if (sheet->is_header)
        text_add(sheet->out, extra_columns[EXTRA_HISTOGRAM]);
    else if (node_distribution(node))
        distribution_spell(sheet->out, node_distribution(node));
    text_add_char(sheet->out, ',');
}

static void put_spread(struct sheet *sheet, const struct call_tree *tree, const struct node *node)
{
    const struct profile *profile = sheet->view->profile;
    const char *name = profile->measures[sheet->view->value_measure].name;
    enum level level = profile->options.over;
    struct range range = node_range(profile, node, level, sheet->view->value_measure);
    put_number(sheet, name, ".min", range.min);
    put_number(sheet, name, ".mean", range.mean);
    put_number(sheet, name, ".max", range.max);
    put_text(sheet, sheet->is_header ? arena_printf(sheet->arena, "%s.max_at", name) : "",
             range.count > 1 ? member_name(profile, tree, level, range.max_at) : "");
}

static const char *notes_of(struct sheet *sheet, const struct node *node, note_set more)
{
    const struct view *view = sheet->view;
    const char *notes = notes_spell(&sheet->scratch, node->notes | more);
    for (size_t i = 0; i < view->measure_count; i++) {
        if (node_value(view->profile, node, (struct column_ref){.measure = view->measures[i]})
                .partial)
            notes = notes_add_partial(&sheet->scratch, notes,
                                      view->profile->measures[view->measures[i]].name);
    }
    return notes;
}

static void put_samples(struct sheet *sheet)
{
    const struct hot_function *function = sheet->function;
    const struct hot_line *line = sheet->line;
    const struct hot_sum sum = line ? line->sum : function->sum;
    put_text(sheet, sample_columns[SAMPLE_FUNCTION], function->name);
    put_text(sheet, sample_columns[SAMPLE_OBJECT], function->object);
    put_text(sheet, sample_columns[SAMPLE_KIND], code_kinds[function->kind]);
    if (line) {
        put_text(sheet, sample_columns[SAMPLE_FILE], line->file);
        put_number(sheet, sample_columns[SAMPLE_LINE], "", line->line ? (amount)line->line : NAN);
        put_text(sheet, sample_columns[SAMPLE_INLINED], line->inlined);
        put_text(sheet, sample_columns[SAMPLE_CALL_FILE], line->call_file);
        put_number(sheet, sample_columns[SAMPLE_CALL_LINE], "",
                   line->call_line ? (amount)line->call_line : NAN);
    }
    put_number(sheet, sample_columns[SAMPLE_SAMPLES], "", sum.samples);
    put_number(sheet, sample_columns[SAMPLE_PERIOD], "", sum.period);
    put_number(sheet, "share", "", hot_share(sum, function->region->sum));
    put_number(sheet, "share_of_all", "", hot_share(sum, sheet->hot_tree->sum));
}

static void put_line(struct sheet *sheet, const struct call_tree *tree, const struct node *node,
                     note_set more)
{
    const struct view *view = sheet->view;
    const struct profile *profile = view->profile;
    if (view->series) {
        put_number(sheet, extra_columns[EXTRA_START_NS], "", sheet->time.start);
        put_number(sheet, extra_columns[EXTRA_END_NS], "", sheet->time.end);
    }
    put_owner(sheet, tree);
    put_text(sheet, result_columns[COLUMN_REGION].name, node->region);
    if (!profile->options.flat) {
        put_text(sheet, result_columns[COLUMN_PATH].name, node->path);
        put_field(sheet, COLUMN_DEPTH, node->depth);
    }
    if (sheet->function)
        put_samples(sheet);
    const struct node_counts counts = node_counts(profile, node);
    put_field(sheet, COLUMN_THREADS, counts.threads);
    for (size_t i = 0; i < view->measure_count; i++)
        put_measure(sheet, node, view->measures[i]);
    if (view->has_percentiles)
        put_histogram(sheet, node);
    if (profile->options.by != BY_THREAD)
        put_spread(sheet, tree, node);
    put_number(sheet, extra_columns[EXTRA_RANKS], "", counts.ranks);
    if (!view->series) {
        put_number(sheet, extra_columns[EXTRA_IDLE_THREADS], "", counts.idle_threads);
        put_number(sheet, extra_columns[EXTRA_IDLE_NS], "", counts.idle_ns);
        put_number(sheet, extra_columns[EXTRA_ELAPSED_UPPER], "",
                   node_upper_elapsed(profile, node));
        put_text(sheet, extra_columns[EXTRA_DEFINITIONS], node->parent ? "" : sheet->definitions);
    }
    cell_add_text(sheet->out, sheet->is_header ? result_columns[COLUMN_NOTES].name
                                               : notes_of(sheet, node, more));
    text_add_char(sheet->out, '\n');
    arena_rewind(&sheet->scratch, (struct arena_mark){0});
}

/* What a gate on this CSV has to know, and could not see in its rows. */
struct gaps {
    const struct merged_process *process; /* for which these were found */
    note_set on_every_row;
    note_set on_root;
};

/* Whether the one tree of a program sums runs that are not averaged as repeats. */
static bool sums_several_trials(const struct profile *profile, const char *program)
{
    const struct merged_process *first = NULL;
    for (size_t i = 0; profile->repeats == 1 && i < profile->process_count; i++) {
        const struct merged_process *process = &profile->processes[i];
        if (!text_equal(process->program, program))
            continue;
        first = first ? first : process;
        if (process->first_of_trial != first->first_of_trial)
            return true;
    }
    return false;
}

/* Under --by run, one run's losses say nothing of the others, unless a loss names no run. */
static void update_gaps(struct gaps *gaps, const struct view *view,
                        const struct merged_process *process)
{
    const struct profile *profile = view->profile;
    enum grouping by = profile->options.by;
    bool apart = by == BY_RUN && profile->results[0].trial;
    if (!apart && gaps->process && text_equal(gaps->process->program, process->program))
        return;
    const struct profile scope =
        apart ? completeness_run_alone(profile, process->result) : *profile;
    *gaps = (struct gaps){.process = process};
    if (completeness_gap(&scope, process->program))
        gaps->on_every_row = NOTE_BIT(NOTE_INCOMPLETE);
    if (view_lost_program(&scope, view->options))
        gaps->on_root |= NOTE_BIT(NOTE_INCOMPLETE);
    if (launches_find_mixed(&scope, process->program).result ||
        (!names_runs(by) && sums_several_trials(profile, process->program)))
        gaps->on_root |= NOTE_BIT(NOTE_MIXED);
    if (launches_have_failure(&scope, process->program))
        gaps->on_root |= NOTE_BIT(NOTE_FAILED);
}

static void put_intervals(struct sheet *sheet, const struct view_tree *shown, note_set more)
{
    for (struct interval_walk walk = interval_walk_begin(sheet->arena, shown);
         interval_walk_next(&walk);) {
        sheet->time = walk.time;
        for (size_t i = 0; i < walk.count; i++)
            put_line(sheet, shown->tree, walk.parts[i], more);
    }
}

/* Samples whose region is not known have no counts beside them. */
static const struct node *blank_node(const struct profile *profile, const struct call_tree *tree)
{
    struct node *node = arena_alloc(profile->arena, sizeof(*node));
    *node = (struct node){.path = "", .region = HOT_NO_REGION, .parent = tree->root};
    for (size_t i = 0; i < COUNT_OF(node->call_columns); i++)
        node->call_columns[i] = NAN;
    node_widen(profile->arena, node, profile->measure_count);
    return node;
}

static void put_hot_lines(struct sheet *sheet, const struct view_tree *shown, note_set more)
{
    const struct view *view = sheet->view;
    const struct hot_tree *tree = sheet->hot_tree = &view->hot->trees[shown - view->trees];
    bool shows_lines = view->options->hot.shows_lines;
    for (size_t i = 0; i < tree->region_count; i++) {
        const struct hot_region *region = tree->regions[i];
        const struct node *node =
            region->node ? region->node : blank_node(view->profile, shown->tree);
        for (size_t j = 0; j < (shows_lines ? region->line_count : region->function_count); j++) {
            sheet->line = shows_lines ? region->lines[j] : NULL;
            sheet->function = shows_lines ? sheet->line->function : region->functions[j];
            if (hot_selects(view, tree, shows_lines ? sheet->line->sum : sheet->function->sum, j))
                put_line(sheet, shown->tree, node, more);
        }
    }
}

/* Stand-ins, from which the header learns its columns. */
static void expect_hot_lines(struct sheet *sheet)
{
    static const struct hot_tree tree;
    static const struct hot_region region;
    static const struct hot_function function = {.region = &region};
    static const struct hot_line line;
    sheet->hot_tree = &tree;
    sheet->function = &function;
    sheet->line = sheet->view->options->hot.shows_lines ? &line : NULL;
}

void print_csv(const struct view *view, struct text *out)
{
    struct sheet sheet = {view, view->profile->arena, out, .is_header = true};
    for (size_t i = 0; i < view->tree_count; i++)
        collect_labels(&sheet, &view->trees[i].tree->process);
    sheet.definitions = definitions_spell(view->profile, view->measures, view->measure_count);
    if (view->hot)
        expect_hot_lines(&sheet);
    put_line(&sheet, view->trees[0].tree, view->trees[0].nodes[0], 0);
    sheet.is_header = false;
    struct gaps gaps = {0};
    for (const struct view_tree *shown = view->trees; shown < view->trees + view->tree_count;
         shown++) {
        update_gaps(&gaps, view, &shown->tree->process);
        if (view->hot)
            put_hot_lines(&sheet, shown, gaps.on_every_row);
        if (view->series)
            put_intervals(&sheet, shown, gaps.on_every_row);
        for (size_t i = 0; i < shown->count && !view->series && !view->hot; i++) {
            const struct node *node = shown->nodes[i];
            if (node->rows > 0 || node->notes)
                put_line(&sheet, shown->tree, node,
                         gaps.on_every_row | (node->parent ? 0 : gaps.on_root));
        }
    }
    arena_release(&sheet.scratch);
}
