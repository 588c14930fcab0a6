#include "cli/profile/profile.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli/profile/progress_bar.h"
#include "cli/read/path.h"

/* A heat map has time_ns, and as many events as fit into this number of values. */
enum { SAMPLE_BUDGET = 3000000, FILES_PER_SCRATCH = 64 };

struct merge {
    struct profile *profile;
    struct arena scratch;
    struct progress_bar progress;
    struct hash_table trees;
    struct row_context context;
    struct result *result;
    struct call_tree *tree;
    long thread_index;
    uint32_t folded_sets;
    size_t rows_added;
};

static long whole_number(const struct csv_column *column)
{
    return column->number >= 0 && column->number < LONG_MAX ? (long)column->number : -1;
}

static void begin_file(struct merge *merge, const struct record *row)
{
    struct profile *profile = merge->profile;
    size_t *measures = arena_alloc(&merge->scratch, row->quantity_count * sizeof(*measures));
    const struct csv_column *time = NULL;
    const struct csv_column *task_clock = NULL;
    for (size_t i = 0; i < row->quantity_count; i++) {
        const struct quantity *quantity = &row->quantities[i];
        measures[i] = measure_add(profile, quantity->total->name,
                                  quantity->self->name ? KIND_EVENT : KIND_METRIC);
        profile->measures[measures[i]].hardware |= quantity->coverage->name != NULL;
        if (measures[i] == MEASURE_TIME)
            time = quantity->total;
        else if (strcasecmp(quantity->total->name, "task-clock") == 0)
            task_clock = quantity->total;
    }
    merge->context.measures = measures;
    merge->context.measure_count = profile->measure_count;
    merge->context.running_time = task_clock ? task_clock : time;
}

static struct merged_process *last_process(const struct profile *profile)
{
    return &profile->processes[profile->process_count - 1];
}

static bool has_become_other_than(const struct csv_column *column, const char *text)
{
    return column->changed && strcmp(column->text, text) != 0;
}

static bool is_new_process(const struct merge *merge, const struct record *row)
{
    if (merge->rows_added == 0)
        return true;
    const struct csv_column *const *fields = row->fields;
    const struct merged_process *process = last_process(merge->profile);
    return has_become_other_than(fields[COLUMN_RUN], process->run) ||
           has_become_other_than(fields[COLUMN_HOST], process->host) ||
           has_become_other_than(fields[COLUMN_PROGRAM], process->program) ||
           whole_number(fields[COLUMN_PROCESS_INDEX]) != process->index ||
           whole_number(fields[COLUMN_PID]) != process->pid ||
           whole_number(fields[COLUMN_RANK]) != process->rank;
}

static const char *trial_of(const struct merged_process *process)
{
    return process->result->files.first_run ? process->result->files.first_run : process->run;
}

/* NULL if a host's .ini has no section for the row's process. */
static struct process_status *status_of_row(const struct result *result, const struct record *row)
{
    if (!result->is_of_host)
        return result->processes;
    size_t index = (size_t)whole_number(row->fields[COLUMN_PROCESS_INDEX]);
    return index < result->process_count && !result->processes[index].is_absent
               ? &result->processes[index]
               : NULL;
}

static void begin_process(struct merge *merge, const struct record *row)
{
    struct profile *profile = merge->profile;
    struct arena *arena = profile->arena;
    struct merged_process *process = ARENA_PUSH(arena, profile->processes, profile->process_count);
    *process = (struct merged_process){
        .result = merge->result,
        .status = status_of_row(merge->result, row),
        .index = whole_number(row->fields[COLUMN_PROCESS_INDEX]),
        .run = arena_strdup(arena, row->fields[COLUMN_RUN]->text),
        .host = arena_strdup(arena, row->fields[COLUMN_HOST]->text),
        .program = arena_strdup(arena, row->fields[COLUMN_PROGRAM]->text),
        .pid = whole_number(row->fields[COLUMN_PID]),
        .rank = whole_number(row->fields[COLUMN_RANK]),
        .label_count = row->label_count,
        .labels = arena_alloc(arena, row->label_count * sizeof(struct label)),
    };
    for (size_t i = 0; i < row->label_count; i++)
        process->labels[i] = (struct label){arena_strdup(arena, row->labels[i]->name),
                                            arena_strdup(arena, row->labels[i]->text)};

    if (process->status)
        process->status->has_rows = true;
    else
        merge->result->unlisted_count++;

    struct row_context *context = &merge->context;
    uint32_t index = (uint32_t)profile->process_count - 1;
    const struct merged_process *before = index > 0 ? process - 1 : NULL;
    context->members[OVER_THREADS].process = index;
    if (!before || before->rank != process->rank || !text_equal(before->run, process->run))
        context->members[OVER_RANKS].process = index;
    if (!before || !text_equal(trial_of(before), trial_of(process)))
        context->members[OVER_REPEATS].process = index;

    enum grouping by = profile->options.by;
    context->has_level[OVER_THREADS] = !context->is_report && by != BY_THREAD;
    context->has_level[OVER_RANKS] = process->rank >= 0 && (by == BY_PROGRAM || by == BY_RUN);
    context->has_level[OVER_REPEATS] = profile->repeats > 1;
}

static const char *tree_key(struct merge *merge, const struct merged_process *process)
{
    struct arena *scratch = &merge->scratch;
    enum grouping by = merge->profile->options.by;
    const char *unit = "";
    if (by == BY_THREAD || by == BY_PROCESS)
        unit = arena_printf(scratch, "%td %ld %ld %ld %u %s %s",
                            merge->result - merge->profile->results, process->index, process->pid,
                            process->rank,
                            by == BY_THREAD ? merge->context.members[OVER_THREADS].thread_index : 0,
                            process->host, process->run);
    else if (by == BY_RANK)
        unit = arena_printf(scratch, "%ld", process->rank);
    else if (by == BY_RUN || by == BY_TRIAL)
        unit = by == BY_RUN ? process->run : trial_of(process);
    return arena_printf(scratch, "%zu %s%s", strlen(unit), unit, process->program);
}

static struct call_tree *find_tree(struct merge *merge, const struct record *row)
{
    struct profile *profile = merge->profile;
    const char *key = tree_key(merge, last_process(profile));
    uint64_t hash = hash_bytes(key, strlen(key));
    for (struct hash_link *link = hash_table_chain(&merge->trees, hash); link; link = link->next) {
        if (strcmp(((struct call_tree *)link)->key, key) == 0)
            return (struct call_tree *)link;
    }
    struct call_tree *tree = arena_alloc(profile->arena, sizeof(*tree));
    *tree = (struct call_tree){
        .key = arena_strdup(profile->arena, key),
        .process = *last_process(profile),
        .thread_index = merge->thread_index,
        .tid = whole_number(row->fields[COLUMN_TID]),
        .thread = arena_strdup(profile->arena, row->fields[COLUMN_THREAD]->text),
        .last_process = UINT32_MAX,
    };
    hash_table_add(&merge->trees, profile->arena, &tree->link, hash);
    *ARENA_PUSH(profile->arena, profile->trees, profile->tree_count) = tree;
    return tree;
}

static void note_owner(struct merge *merge, const struct record *row)
{
    long thread_index = whole_number(row->fields[COLUMN_THREAD_INDEX]);
    bool new_process = is_new_process(merge, row);
    if (new_process)
        begin_process(merge, row);
    /* Folded threads have only their name. */
    bool new_thread = new_process || thread_index != merge->thread_index ||
                      (thread_index < 0 && row->fields[COLUMN_THREAD]->changed);
    bool new_tree = new_process || (new_thread && merge->profile->options.by == BY_THREAD);
    struct member *thread = &merge->context.members[OVER_THREADS];
    if (new_thread)
        thread->thread_index =
            thread_index >= 0 ? (uint32_t)thread_index : FIRST_FOLDED_INDEX + merge->folded_sets++;
    merge->thread_index = thread_index;
    if (new_tree) {
        merge->tree = find_tree(merge, row);
        merge->tree->process_count += merge->tree->last_process != thread->process;
        merge->tree->last_process = thread->process;
    }
}

static const char *add_row(void *context, const struct record *row)
{
    struct merge *merge = context;
    struct profile *profile = merge->profile;
    if (row->number == 0) {
        merge->context.is_report = !merge->result->has_ini && row->fields[COLUMN_THREADS]->name &&
                                   !row->fields[COLUMN_PROCESS_INDEX]->name;
        merge->result->is_report = merge->context.is_report && !merge->result->files.named;
        if (merge->result->is_report)
            return "it is a report";
        begin_file(merge, row);
    }
    if (profile->options.invocation && !status_of_row(merge->result, row))
        return NULL;
    note_owner(merge, row);
    merge->rows_added++;

    const struct csv_column *path = row->fields[COLUMN_PATH];
    size_t start = profile->options.flat ? path_last_slash(path->text, path->length) : 0;
    struct node *node =
        call_tree_node(profile->arena, merge->tree, path->text + start, path->length - start);
    if (!node)
        return "it has a path of over 10,000 names";
    call_tree_add_row(profile->arena, node, row, &merge->context);
    if (path->length == 1 && row_is_unseen(row) && merge->context.running_time->number > 0)
        profile->unseen_cpu_ns += (double)merge->context.running_time->number;
    /* The CSV is replaced before the .ini, and may be all that there is. */
    struct process_status *status = last_process(profile)->status;
    if (path->length == 1 && (node->notes & NOTE_BIT(NOTE_CHECKPOINT)) && status &&
        (notes_parse(row->fields[COLUMN_NOTES]->text) & NOTE_BIT(NOTE_CHECKPOINT)))
        status->state = STATE_CHECKPOINT;
    return NULL;
}

static bool is_readable(const struct result *result)
{
    return result->files.csv && !result->refusal && !result->is_report;
}

/* False if a file turned out to be faulty after some of its rows had been added. */
static bool merge_files(struct merge *merge)
{
    struct profile *profile = merge->profile;
    profile->tree_count = profile->process_count = 0;
    profile->unseen_cpu_ns = 0;
    merge->trees = (struct hash_table){0};
    bool clean = true;
    for (size_t i = 0; i < profile->result_count; i++) {
        struct result *result = merge->result = &profile->results[i];
        if (!is_readable(result))
            continue;
        progress_bar_update(&merge->progress, "merging", i, profile->result_count);
        merge->rows_added = 0;
        result->unlisted_count = 0;
        const struct rows_promise promise = {result->rows, result->is_of_host};
        const char *error = rows_read(&merge->scratch, result->files.csv, promise, add_row, merge);
        result->merged = !error;
        for (size_t j = 0; j < result->process_count; j++)
            result->processes[j].has_rows =
                result->is_of_host ? result->processes[j].has_rows && !error : !error;
        if (error && !result->is_report)
            result->refusal = arena_strdup(profile->arena, error);
        clean &= !error || merge->rows_added == 0;
        if (i % FILES_PER_SCRATCH == 0)
            arena_release(&merge->scratch);
    }
    return clean;
}

/* The number of trials, if each is a repeat of the same run. */
static size_t count_repeats(const struct profile *profile)
{
    if (profile->options.by != BY_PROGRAM && profile->options.by != BY_RANK)
        return 1;
    const char *repeated = NULL;
    size_t repeats = 0;
    for (size_t first = 0, end = 0; first < profile->result_count; first = end) {
        const char *repeat_of = NULL;
        bool has_rows = false;
        for (; end < profile->result_count &&
               text_equal(profile->results[end].trial, profile->results[first].trial);
             end++) {
            repeat_of = repeat_of ? repeat_of : profile->results[end].repeat_of;
            has_rows |= is_readable(&profile->results[end]);
        }
        if (!has_rows || !profile->results[first].trial)
            continue;
        if (!repeat_of || (repeated && strcmp(repeated, repeat_of) != 0))
            return 1;
        repeated = repeat_of;
        repeats++;
    }
    return MAX(repeats, 1);
}

static void choose_level(struct merge_options *options, bool several_ranks)
{
    if (!options->over_is_set)
        options->over = several_ranks && (options->by == BY_PROGRAM || options->by == BY_RUN)
                            ? OVER_RANKS
                            : OVER_THREADS;
}

/* Samples are taken as rows come, so their level goes by the .ini files. */
static void plan_samples(struct profile *profile, struct row_context *context)
{
    size_t rows = 1;
    bool several_ranks = false;
    for (size_t i = 0; i < profile->result_count; i++) {
        rows += (size_t)MAX(profile->results[i].rows, 0);
        EACH_PROCESS_OF(&profile->results[i], process)
        several_ranks |= process->rank > 0;
    }
    choose_level(&profile->options, several_ranks);
    context->sampled_level = profile->options.over;
    context->sampled_measures = MAX(SAMPLE_BUDGET / rows, 1);
}

static bool has_several_ranks(const struct profile *profile)
{
    for (size_t i = 0; i < profile->process_count; i++) {
        if (profile->processes[i].rank > 0)
            return true;
    }
    return false;
}

/* Negative rows are summed as they are: leaving them out, or taking them as 0, would add a bias. */
static void survey_sums(struct profile *profile, struct node *node)
{
    node->notes &= ~NOTE_BIT(NOTE_NEGATIVE);
    for (size_t i = 0; i < profile->measure_count; i++) {
        const struct sum *sum = &node->sums[i];
        profile->measures[i].has_values |= sum->rows > 0 || sum->has_unseen;
        if (profile->measures[i].kind == KIND_EVENT && (sum->total < 0 || sum->self < 0))
            node->notes |= NOTE_BIT(NOTE_NEGATIVE);
    }
}

static void finish_trees(struct merge *merge)
{
    struct profile *profile = merge->profile;
    merge->context.measure_count = profile->measure_count;
    for (size_t i = 0; i < profile->tree_count; i++) {
        call_tree_finish(profile->arena, profile->trees[i], &merge->context);
        for (struct node *node = profile->trees[i]->root; node; node = node_next(node))
            survey_sums(profile, node);
    }
}

struct profile *profile_merge(struct arena *arena, const struct file_set *set,
                              const struct merge_options *options)
{
    struct profile *profile = arena_alloc(arena, sizeof(*profile));
    *profile = (struct profile){.arena = arena, .options = *options, .remark = set->remark};
    struct merge merge = {.profile = profile,
                          .context.is_flat = options->flat,
                          .progress = progress_bar_start(options->show_progress)};
    measure_add(profile, result_columns[COLUMN_CALLS].name, KIND_BUILT_IN);
    measure_add(profile, result_columns[COLUMN_TIME_NS].name, KIND_BUILT_IN);
    for (size_t i = 0; i < set->count; i++) {
        progress_bar_update(&merge.progress, "listing", i, set->count);
        results_add(profile, &merge.scratch, &set->files[i]);
        if (i % FILES_PER_SCRATCH == 0)
            arena_release(&merge.scratch);
    }
    results_sort(profile);
    if (options->keep_samples)
        plan_samples(profile, &merge.context);

    /* Rows go straight into the sums, so a file that is cut short means starting over without it.
     */
    do
        profile->repeats = count_repeats(profile);
    while (!merge_files(&merge) || profile->repeats != count_repeats(profile));

    progress_bar_end(&merge.progress);
    arena_release(&merge.scratch);
    if (!options->keep_samples)
        choose_level(&profile->options, has_several_ranks(profile));
    finish_trees(&merge);
    measures_parse_formulas(profile);
    return profile;
}
