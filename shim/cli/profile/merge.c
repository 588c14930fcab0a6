#include "cli/profile/merge.h"

#include <math.h>
#include <sys/param.h>

#include "cli/profile/definitions.h"
#include "cli/profile/merge_series.h"
#include "cli/profile/mpi_times.h"
#include "cli/profile/percentiles.h"
#include "cli/profile/row_owner.h"
#include "cli/profile/thread_lives.h"
#include "cli/read/path.h"
#include "events/added_values.h"

struct root_row {
    struct node *node;
    struct contribution part;
    struct thread_life life;
};

static void begin_file(struct merge *merge, const struct record *row)
{
    struct profile *profile = merge->profile;
    struct row_layout *layout = &merge->layout;
    size_t known_count = profile->measure_count;
    size_t *measures = arena_alloc(&merge->scratch, row->quantity_count * sizeof(*measures));
    for (size_t i = 0; i < row->quantity_count; i++) {
        const struct quantity *quantity = &row->quantities[i];
        measures[i] = measure_add(profile, quantity->total->name,
                                  quantity->self->name ? KIND_EVENT : KIND_METRIC);
        struct measure *measure = &profile->measures[measures[i]];
        measure->has_coverage |= quantity->coverage->name != NULL;
        measure->hardware |= measure->has_coverage;
        merge->has_late_value |=
            measure->is_value && measures[i] >= known_count && profile->process_count > 0;
    }
    layout->measure_count = profile->measure_count;
    layout->quantities =
        arena_alloc(&merge->scratch, profile->measure_count * sizeof(struct quantity));
    for (size_t i = 0; i < profile->measure_count; i++)
        layout->quantities[i] =
            profile->measures[i].is_value
                ? row->unlisted_value
                : (struct quantity){&absent_column, &absent_column, &absent_column};
    for (size_t i = 0; i < row->quantity_count; i++)
        layout->quantities[measures[i]] = row->quantities[i];
    merge->saved_elapsed =
        layout->is_report ? layout->quantities[MEASURE_ELAPSED].total : &absent_column;
    layout->quantities[MEASURE_ELAPSED] =
        (struct quantity){&absent_column, &absent_column, &absent_column};
    size_t task_clock = measure_find(profile, "task-clock");
    bool has_cpu_time = task_clock != NO_MEASURE && layout->quantities[task_clock].total->name;
    layout->running_time = has_cpu_time ? task_clock : MEASURE_TIME;
    size_t mpi = measure_find(profile, VALUE_MPI_SENT);
    merge->has_mpi = !layout->is_report && mpi != NO_MEASURE && layout->quantities[mpi].total->name;
    merge->totals = arena_alloc(&merge->scratch, profile->measure_count * sizeof(double));
    merge->result->says_its_launches =
        merge->result->has_ini || row->extras[EXTRA_DEFINITIONS]->name;
}

static void widen_run(struct profile *profile, const struct merged_process *process,
                      int64_t start_ns)
{
    struct interval *run = &profile->processes[process->first_of_run].run_life;
    run->start = run->end == 0 ? start_ns : MIN(run->start, start_ns);
    run->end = MAX(run->end, MIN(start_ns, INT64_MAX / 2) + (int64_t)fmin(process->life_ns, 1e18));
}

static void end_process(struct merge *merge)
{
    if (!merge->is_in_process)
        return;
    struct profile *profile = merge->profile;
    struct merged_process *process = last_process(profile);
    size_t count = merge->root_row_count;
    struct thread_life *lives = arena_alloc(&merge->scratch, count * sizeof(*lives));
    for (size_t i = 0; i < count; i++) {
        lives[i] = merge->root_rows[i].life;
        lives[i].thread = &profile->threads[merge->root_rows[i].part.thread];
    }
    int64_t start_ns = process->status ? process->status->start_ns : 0;
    if (profile->options.from_ns > 0)
        start_ns = MIN(start_ns, INT64_MAX / 2) + thread_lives_skip_to_first(lives, count);
    process->life_ns = thread_lives_place(lives, count, start_ns);
    widen_run(profile, process, start_ns);
    if (!merge->layout.is_report)
        thread_lives_classify(lives, count);
    for (size_t i = 0; i < count; i++) {
        struct contribution *part = &merge->root_rows[i].part;
        if (lives[i].is_idle) {
            part->idle_threads = part->threads;
            part->idle_ns = lives[i].self_ns;
        }
        if (lives[i].is_unmarked && profile->options.by != BY_THREAD) {
            merge->tree->unmarked_threads += part->threads;
            merge->tree->unmarked_cpu_ns += lives[i].cpu_ns;
        }
        node_add_contribution(&merge->members, merge->root_rows[i].node, part);
    }
    merge->root_row_count = 0;
    merge->is_in_process = false;
}

static double number_or_zero(const struct csv_column *column)
{
    return column->number > 0 ? column->number : 0;
}

static double threads_in_row(const struct merge *merge, const struct record *row)
{
    double threads = row->fields[COLUMN_THREADS]->number;
    if (merge->layout.is_report)
        return threads >= 0 ? threads : 1;
    return threads > 1 && threads < UINT32_MAX ? floor(threads) : 1;
}

static struct contribution contribution_of(const struct merge *merge, const struct record *row,
                                           double *totals)
{
    struct contribution part = {
        .thread = merge->thread,
        .threads = threads_in_row(merge, row),
        .longest_ns = NAN,
        .totals = totals,
        .measure_count = merge->layout.measure_count,
    };
    for (size_t i = 0; i < part.measure_count; i++)
        totals[i] = merge->layout.quantities[i].total->number;
    if (merge->layout.is_report) {
        part.ranks =
            last_process(merge->profile)->rank < 0 ? number_or_zero(row->extras[EXTRA_RANKS]) : 0;
        part.idle_threads = number_or_zero(row->extras[EXTRA_IDLE_THREADS]);
        part.idle_ns = number_or_zero(row->extras[EXTRA_IDLE_NS]);
        part.upper_ns = number_or_zero(row->extras[EXTRA_ELAPSED_UPPER]);
    } else if (part.threads > 1 && totals[MEASURE_CALLS] == part.threads &&
               !merge->profile->options.flat) {
        /* Each folded thread made one call, so the shortest and the longest call are threads'. */
        part.shortest_ns = row->fields[COLUMN_MIN_NS]->number;
        part.longest_ns = row->fields[COLUMN_MAX_NS]->number;
    }
    return part;
}

static void keep_root_row(struct merge *merge, struct node *node, const struct record *row)
{
    struct profile *profile = merge->profile;
    const struct row_layout *layout = &merge->layout;
    double *totals = arena_alloc(&merge->scratch, layout->measure_count * sizeof(*totals));
    struct contribution part = contribution_of(merge, row, totals);
    note_set notes = notes_parse(row->fields[COLUMN_NOTES]->text);
    double cpu_ns = layout->running_time != MEASURE_TIME ? totals[layout->running_time] : NAN;
    if (row_is_unseen(row)) {
        part.threads = 0;
        profile->unseen_cpu_ns += fmax(cpu_ns, 0);
    }
    *ARENA_PUSH(&merge->scratch, merge->root_rows, merge->root_row_count) = (struct root_row){
        node,
        part,
        {
            .start_ns = row->fields[COLUMN_THREAD_START_NS]->number,
            .time_ns = totals[MEASURE_ELAPSED],
            .self_ns = layout->quantities[MEASURE_TIME].self->number,
            .cpu_ns = part.threads > 0 ? cpu_ns : NAN,
            .self_cpu_ns = layout->quantities[layout->running_time].self->number,
            .size = layout->is_report ? 1 : (uint32_t)fmax(part.threads, 1),
            .was_open = notes & NOTE_BIT(NOTE_OPEN),
        },
    };
    /* The CSV is replaced before the .ini, and may be all that there is. */
    struct process_status *status = last_process(profile)->status;
    if (status && (notes & NOTE_BIT(NOTE_CHECKPOINT)))
        status->state = STATE_CHECKPOINT;
    if (row->extras[EXTRA_DEFINITIONS]->changed)
        definitions_learn(profile, &merge->scratch, row->extras[EXTRA_DEFINITIONS]->text);
}

void merge_add_to_node(struct merge *merge, struct node *node, const struct record *row)
{
    struct profile *profile = merge->profile;
    const struct row_layout *layout = &merge->layout;
    bool is_single = threads_in_row(merge, row) <= 1;
    const struct csv_column *elapsed = merge->saved_elapsed->name ? merge->saved_elapsed
                                       : is_single || !layout->is_report
                                           ? row->fields[COLUMN_TIME_NS]
                                           : &absent_column;
    layout->quantities[MEASURE_ELAPSED].total = elapsed;
    if (node->sum_count < layout->measure_count)
        node_widen(profile->arena, node, layout->measure_count);
    if (node->rows == 0)
        node->first_thread = merge->thread;
    bool has_members = node->extra && node->extra->has_members;
    if (!has_members && (node->first_thread != merge->thread || !is_single || !node->parent ||
                         layout->is_report || profile->options.keep_member_values)) {
        node_begin_members(&merge->members, node);
        has_members = true;
    }
    node_add_row(profile->arena, node, row, layout);
    if (!node->parent) {
        keep_root_row(merge, node, row);
    } else if (has_members) {
        const struct contribution part = contribution_of(merge, row, merge->totals);
        node_add_contribution(&merge->members, node, &part);
    }
}

const char *merge_find_node(struct merge *merge, const struct record *row, struct node **node)
{
    struct profile *profile = merge->profile;
    *node = NULL;
    if (row->number == 0) {
        if (row->extras[EXTRA_END_NS]->name && !merge->result->has_ini)
            return "it is a series; name the run, and choose a part of it with --from and --to";
        merge->layout.is_report = !merge->result->has_ini && row->fields[COLUMN_THREADS]->name &&
                                  !row->fields[COLUMN_PROCESS_INDEX]->name;
        merge->result->is_report = merge->layout.is_report && !merge->result->files.named;
        if (merge->result->is_report)
            return "it is a report";
        begin_file(merge, row);
    }
    bool is_new_process = row_is_of_another_process(merge, row);
    if (is_new_process) {
        end_process(merge);
        if (!row_is_selected(merge, row))
            return NULL;
        row_begin_process(merge, row);
    }
    row_find_thread(merge, row, is_new_process);
    merge->rows_added++;
    const struct csv_column *path = row->fields[COLUMN_PATH];
    size_t start = profile->options.flat ? path_last_slash(path->text, path->length) : 0;
    *node = call_tree_node(profile->arena, merge->tree, path->text + start, path->length - start);
    return *node ? NULL : "it has a path of over 10,000 names";
}

void merge_add_row(struct merge *merge, struct node *node, const struct record *row)
{
    if (merge->has_mpi)
        mpi_times_add_row(merge->profile, merge->thread, row);
    merge_add_to_node(merge, node, row);
}

static const char *add_row(void *context, const struct record *row)
{
    struct merge *merge = context;
    struct node *node;
    const char *error = merge_find_node(merge, row, &node);
    if (node)
        merge_add_row(merge, node, row);
    if (node && row->extras[EXTRA_HISTOGRAM]->name)
        return percentiles_add_row(merge->profile->arena, node, row);
    return error;
}

bool merge_result(struct merge *merge, struct result *result)
{
    merge->result = result;
    merge->rows_added = result->unlisted_count = 0;
    const struct rows_promise promise = {result->rows, result->is_of_host};
    const char *error =
        merge_options_read_series(&merge->profile->options)
            ? merge_series(merge)
            : rows_read(&merge->scratch, result->files.csv, promise, add_row, merge);
    end_process(merge);
    result->merged = !error;
    for (size_t i = 0; i < result->process_count; i++)
        result->processes[i].has_rows =
            !error && (result->processes[i].has_rows || !result->is_of_host);
    if (error && !result->is_report)
        result->refusal = arena_strdup(merge->profile->arena, error);
    arena_rewind(&merge->scratch, (struct arena_mark){0});
    return (!error || merge->rows_added == 0) && !merge->has_late_value;
}

void merge_start_over(struct merge *merge)
{
    struct profile *profile = merge->profile;
    profile->tree_count = profile->process_count = profile->thread_count = 0;
    profile->unseen_cpu_ns = 0;
    profile->mpi_times_count = 0;
    merge->has_late_value = false;
    merge->trees = (struct hash_table){0};
    merge->ranks = (struct hash_table){0};
    merge->members = (struct member_context){.profile = profile,
                                             .pool.arena = &merge->lasting,
                                             .kept_measures = merge->members.kept_measures,
                                             .holds_back = results_may_scatter_ranks(profile)};
}

void merge_release(struct merge *merge)
{
    arena_release(&merge->scratch);
    arena_release(&merge->lasting);
}
