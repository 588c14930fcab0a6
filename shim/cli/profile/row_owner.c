#include "cli/profile/row_owner.h"

#include <limits.h>
#include <stdlib.h>

static long whole_number(const struct csv_column *column)
{
    double number = column->number;
    return number >= 0 && number < 0x1p62 ? (long)number : -1;
}

static bool has_become_other_than(const struct csv_column *column, const char *text)
{
    return column->changed && strcmp(column->text, text) != 0;
}

bool row_is_of_another_process(const struct merge *merge, const struct record *row)
{
    if (!merge->is_in_process)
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

bool row_is_selected(const struct merge *merge, const struct record *row)
{
    const struct merge_options *options = &merge->profile->options;
    const struct result *result = merge->result;
    size_t index = (size_t)whole_number(row->fields[COLUMN_PROCESS_INDEX]);
    if (result->is_of_host && index < result->process_count &&
        result->processes[index].is_superseded)
        return false;
    return (!options->invocation || status_of_row(result, row)) &&
           merge_options_select(options, whole_number(row->fields[COLUMN_RANK]),
                                row->fields[COLUMN_HOST]->text);
}

static const char *trial_of(const struct merged_process *process)
{
    return process->result->files.first_run ? process->result->files.first_run : process->run;
}

struct known_rank {
    struct hash_link link;
    uint32_t first_process;
};

static uint32_t first_of_rank(struct merge *merge, const struct merged_process *process,
                              uint32_t index)
{
    uint64_t hash = hash_mix(hash_mix(0, process->first_of_run), (uint64_t)process->rank);
    struct hash_link *link = hash_table_find(&merge->ranks, hash);
    if (link)
        return CONTAINER_OF(link, struct known_rank, link)->first_process;
    struct known_rank *rank = arena_alloc(&merge->lasting, sizeof(*rank));
    hash_table_add(&merge->ranks, &merge->lasting, &rank->link, hash);
    return rank->first_process = index;
}

static void join_neighbours(struct merge *merge, struct merged_process *process, uint32_t index)
{
    const struct merged_process *before = index > 0 ? process - 1 : NULL;
    bool same_trial = before && text_equal(trial_of(before), trial_of(process));
    bool same_run = same_trial && text_equal(before->run, process->run);
    process->first_of_trial = same_trial ? before->first_of_trial : index;
    process->first_of_run = same_run ? before->first_of_run : index;
    process->first_of_rank = first_of_rank(merge, process, index);
}

void row_begin_process(struct merge *merge, const struct record *row)
{
    struct profile *profile = merge->profile;
    struct arena *arena = profile->arena;
    const struct csv_column *repeat_of = row->extras[EXTRA_REPEAT_OF];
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
        .repeat_of =
            repeat_of->length > 0 ? arena_strdup(arena, repeat_of->text) : merge->result->repeat_of,
    };
    for (size_t i = 0; i < row->label_count; i++)
        process->labels[i] = (struct label){arena_strdup(arena, row->labels[i]->name),
                                            arena_strdup(arena, row->labels[i]->text)};
    if (process->status)
        process->status->has_rows = true;
    else
        merge->result->unlisted_count++;

    join_neighbours(merge, process, (uint32_t)profile->process_count - 1);
    enum grouping by = profile->options.by;
    process->levels = (uint8_t)((!merge->layout.is_report && by != BY_THREAD) << OVER_THREADS |
                                (process->rank >= 0 && grouping_joins_ranks(by)) << OVER_RANKS |
                                (profile->repeats > 1) << OVER_REPEATS);
    merge->first_thread = (uint32_t)profile->thread_count;
    merge->folded_sets = 0;
    merge->is_in_process = true;
}

static const char *tree_key(struct merge *merge, const struct merged_process *process)
{
    struct arena *scratch = &merge->scratch;
    const struct profile *profile = merge->profile;
    enum grouping by = profile->options.by;
    const char *unit = "";
    if (by == BY_THREAD || by == BY_PROCESS)
        unit = arena_printf(scratch, "%td %ld %ld %ld %u %s %s", merge->result - profile->results,
                            process->index, process->pid, process->rank,
                            by == BY_THREAD ? profile->threads[merge->thread].thread_index : 0,
                            process->host, process->run);
    else if (by == BY_RANK)
        unit = arena_printf(scratch, "%ld", process->rank);
    else if (by != BY_PROGRAM)
        unit = by == BY_HOST ? process->host : by == BY_RUN ? process->run : trial_of(process);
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

static int compare_threads(const void *left_item, const void *right_item)
{
    uint32_t left = ((const struct merged_thread *)left_item)->thread_index;
    uint32_t right = ((const struct merged_thread *)right_item)->thread_index;
    return (left > right) - (left < right);
}

/* A thread comes back where a user has sorted the rows by path. */
static uint32_t find_thread(struct merge *merge, uint32_t thread_index)
{
    struct profile *profile = merge->profile;
    const struct merged_thread wanted = {(uint32_t)profile->process_count - 1, thread_index,
                                         .is_guessed = true, .life = {0, INT64_MAX}};
    size_t count = profile->thread_count - merge->first_thread;
    const struct merged_thread *found =
        count > 0 ? bsearch(&wanted, profile->threads + merge->first_thread, count, sizeof(wanted),
                            compare_threads)
                  : NULL;
    if (found)
        return (uint32_t)(found - profile->threads);
    *ARENA_PUSH(profile->arena, profile->threads, profile->thread_count) = wanted;
    return (uint32_t)profile->thread_count - 1;
}

void row_find_thread(struct merge *merge, const struct record *row, bool is_new_process)
{
    long index = whole_number(row->fields[COLUMN_THREAD_INDEX]);
    /* Folded threads have only their name. */
    if (!is_new_process && index == merge->thread_index &&
        (index >= 0 || !row->fields[COLUMN_THREAD]->changed))
        return;
    merge->thread_index = index;
    merge->thread = find_thread(merge, index >= 0 ? (uint32_t)index
                                                  : FIRST_FOLDED_INDEX + merge->folded_sets++);
    if (!is_new_process && merge->profile->options.by != BY_THREAD)
        return;
    uint32_t process = (uint32_t)merge->profile->process_count - 1;
    last_process(merge->profile)->tree = merge->tree = find_tree(merge, row);
    merge->tree->process_count += merge->tree->last_process != process;
    merge->tree->last_process = process;
}
