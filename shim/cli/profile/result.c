#include "cli/profile/result.h"

#include <stdlib.h>
#include <sys/param.h>

#include "cli/profile/profile.h"
#include "cli/profile/series_lines.h"
#include "cli/read/stand_in.h"
#include "results/format.h"
#include "results/side_file.h"

enum { OMISSIONS_NAMED = 5 };

static const char *copy(struct arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : NULL;
}

static const char *describe_omissions(struct arena *arena, const struct result_info *info)
{
    const char *list = NULL;
    for (size_t i = 0; i < MIN(info->omission_count, OMISSIONS_NAMED); i++) {
        const struct omission_info *omission = &info->omissions[i];
        if (omission->name && omission->reason)
            list = arena_printf(arena, "%s%s%s (%s)", list ? list : "", list ? ", " : "",
                                omission->name, omission->reason);
    }
    if (list && info->omission_count > OMISSIONS_NAMED)
        return arena_printf(arena, "%s, and more that the .ini lists", list);
    return list;
}

static const struct exact_info *copy_exact(struct arena *arena, const struct exact_info *exact)
{
    if (exact->passes < 0)
        return NULL;
    struct exact_info *kept = arena_alloc(arena, sizeof(*kept));
    *kept = *exact;
    kept->calls_difference_path = copy(arena, exact->calls_difference_path);
    kept->common_event = copy(arena, exact->common_event);
    kept->common_difference_path = copy(arena, exact->common_difference_path);
    return kept;
}

static const struct sampling_info *copy_sampling(struct arena *arena,
                                                 const struct sampling_info *sampling)
{
    if (!sampling->event)
        return NULL;
    struct sampling_info *kept = arena_alloc(arena, sizeof(*kept));
    *kept = (struct sampling_info){copy(arena, sampling->event), sampling->rate,
                                   copy(arena, sampling->modes), copy(arena, sampling->reason)};
    return kept;
}

static struct process_status status_of(struct arena *arena, const struct process_info *info)
{
    return (struct process_status){
        .program = copy(arena, info->program),
        .invocation = copy(arena, info->invocation),
        .ended = copy(arena, info->ended),
        .side_error = copy(arena, info->side_error),
        .pid = info->pid,
        .parent_pid = info->parent_pid,
        .rank = info->rank,
        .start_ns = info->start_ns,
        .end_ns = info->end_ns,
        .run_cpus = info->run_cpus,
        .other_cpus = info->other_cpus,
        .interval_ns = info->interval_ns,
        .series_start_ns = info->series_start_ns,
        .rows = info->rows,
        .series_rows = info->series_rows,
        .sides = side_list_parse(info->side_files),
        .state = text_equal(info->state, RESULT_STATE_FINAL)        ? STATE_FINAL
                 : text_equal(info->state, RESULT_STATE_CHECKPOINT) ? STATE_CHECKPOINT
                 : text_equal(info->state, RESULT_STATE_STARTED)    ? STATE_STARTED
                                                                    : STATE_UNKNOWN,
    };
}

/* Returns how many of them the profile is to hold. */
static size_t learn_processes(const struct profile *profile, struct result *result,
                              const struct result_info *info)
{
    const char *invocation = profile->options.invocation;
    result->process_count = info->process_count;
    result->processes =
        arena_alloc(profile->arena, info->process_count * sizeof(*result->processes));
    size_t wanted = 0;
    for (size_t i = 0; i < info->process_count; i++) {
        struct process_status *process = &result->processes[i];
        *process = status_of(profile->arena, &info->processes[i]);
        if (profile->options.is_cut)
            process->sides &= 1U << SIDE_SERIES; /* the others are of the whole run */
        process->is_absent =
            (result->is_of_host && !process->program) ||
            (invocation && !text_equal(invocation, process->invocation)) ||
            (result->has_ini &&
             !merge_options_select(&profile->options, process->rank, result->host));
        wanted += !process->is_absent;
        if (info->processes[i].rows >= 0)
            result->rows = MIN(MAX(result->rows, 0) + info->processes[i].rows, INT64_MAX / 2);
        if (process->rank >= 0 && (result->lowest_rank < 0 || process->rank < result->lowest_rank))
            result->lowest_rank = process->rank;
    }
    return wanted;
}

static const char *find_refusal(struct arena *arena, const struct result *result, int64_t format)
{
    if (format > RESULT_FORMAT_VERSION)
        return arena_printf(arena, "it is in format %ld, which needs a newer regionstat", format);
    if (result->files.csv || result->did_not_fit)
        return NULL;
    if (!result->has_ini)
        return "it is not a regionstat result";
    bool needs_csv = result->is_of_host
                         ? result->rows > 0
                         : result->processes->state != STATE_STARTED && result->rows != 0;
    return needs_csv ? "its CSV is missing" : NULL;
}

void results_add(struct profile *profile, struct arena *scratch, const struct result_files *files)
{
    struct arena *arena = profile->arena;
    struct result_info info;
    bool has_ini = files->ini ? result_info_read(scratch, files->ini, &info)
                              : result_info_parse(scratch, "", 0, &info);
    bool did_not_fit = !has_ini && !files->csv && files->ini && stand_in_was_needed(files->ini);
    if (!has_ini && !files->csv && !files->named && !did_not_fit)
        return;
    struct result result = {
        .files = *files,
        .run = copy(arena, info.run),
        .repeat_of = copy(arena, info.repeat_of),
        .host = copy(arena, info.host),
        .lowest_rank = -1,
        .ranks = info.ranks,
        .rows = -1,
        .has_ini = has_ini,
        .is_of_host = text_equal(info.layout, RESULT_LAYOUT_HOST),
        .did_not_fit = did_not_fit,
    };
    result.trial = files->first_run ? files->first_run : result.run;
    series_note_start(profile, result.trial, &info);
    size_t wanted = learn_processes(profile, &result, &info);
    /* An empty .ini cannot say whose it is, and a loss must not go unmentioned. */
    if (did_not_fit)
        result.processes->is_absent = false;
    else if (wanted == 0 && (profile->options.invocation || !result.is_of_host))
        return;
    result.refusal = find_refusal(arena, &result, info.format);
    if (!result.refusal) {
        measures_learn(profile, &info);
        result.omitted = describe_omissions(arena, &info);
        result.sampling = copy_sampling(arena, &info.sampling);
        result.exact = copy_exact(arena, &info.exact);
    }
    *ARENA_PUSH(arena, profile->results, profile->result_count) = result;
}

static int compare_texts(const char *left, const char *right)
{
    return strverscmp(left ? left : "", right ? right : "");
}

static int compare_results(const void *left_item, const void *right_item)
{
    const struct result *left = left_item;
    const struct result *right = right_item;
    int order = compare_texts(left->trial, right->trial);
    if (order == 0)
        order = compare_texts(left->run, right->run);
    if (order == 0)
        order = (left->lowest_rank > right->lowest_rank) - (left->lowest_rank < right->lowest_rank);
    return order ? order : compare_texts(left->files.identity, right->files.identity);
}

static int compare_identities(const void *left_item, const void *right_item)
{
    const struct result_files *left = &((const struct result *)left_item)->files;
    const struct result_files *right = &((const struct result *)right_item)->files;
    int order = strcmp(left->identity, right->identity);
    return order ? order : !left->first_run - !right->first_run;
}

static uint64_t pid_on_host(const struct result *result, const struct process_status *process)
{
    return hash_mix(hash_add_text(0, result->host), (uint64_t)process->pid);
}

static uint64_t identity_of(const struct result *result, const struct process_status *process)
{
    return hash_mix(pid_on_host(result, process), (uint64_t)process->start_ns);
}

/* A process that has written for itself may have left its section behind, with or without rows. */
static void drop_superseded(struct profile *profile)
{
    struct arena scratch = {0};
    struct hash_table finished = {0};
    struct result *end = profile->results + profile->result_count;
    for (const struct result *result = profile->results; result < end; result++) {
        if (!result->is_of_host && result->processes->state == STATE_FINAL)
            hash_table_add_once(&finished, &scratch, identity_of(result, result->processes));
    }
    for (struct result *result = profile->results; result < end; result++) {
        for (size_t i = 0; result->is_of_host && i < result->process_count; i++) {
            struct process_status *process = &result->processes[i];
            if (!hash_table_has(&finished, identity_of(result, process)))
                continue;
            process->is_superseded = process->is_absent = true;
            result->rows -= MAX(MIN(process->rows, result->rows), 0);
        }
    }
    arena_release(&scratch);
}

/* Whoever names single files, ranks or hosts may have left out what followed. */
static void find_unfollowed_execs(struct profile *profile)
{
    if (profile->options.rank_count > 0 || profile->options.host_count > 0)
        return;
    struct arena scratch = {0};
    struct hash_table followed = {0};
    struct result *end = profile->results + profile->result_count;
    for (const struct result *result = profile->results; result < end; result++) {
        EACH_PROCESS_OF (result, process) {
            if (!text_equal(process->ended, RESULT_ENDED_EXEC))
                hash_table_add_once(&followed, &scratch, pid_on_host(result, process));
        }
    }
    for (struct result *result = profile->results; result < end; result++) {
        for (size_t i = 0; !result->files.named && i < result->process_count; i++) {
            struct process_status *process = &result->processes[i];
            process->left_by_exec = !hash_table_has(&followed, pid_on_host(result, process));
        }
    }
    arena_release(&scratch);
}

void results_sort(struct profile *profile)
{
    if (profile->result_count == 0)
        return;
    struct result *results = profile->results;
    qsort(results, profile->result_count, sizeof(*results), compare_identities);
    size_t kept = 1;
    for (size_t i = 1; i < profile->result_count; i++) {
        if (strcmp(results[i].files.identity, results[kept - 1].files.identity) != 0)
            results[kept++] = results[i];
    }
    profile->result_count = kept;
    drop_superseded(profile);
    find_unfollowed_execs(profile);
    qsort(results, kept, sizeof(*results), compare_results);
}

static uint64_t program_in_run(const struct result *result, const struct process_status *process)
{
    return hash_add_text(hash_add_text(0, result->run), process->program);
}

bool results_may_scatter_ranks(const struct profile *profile)
{
    struct arena scratch = {0};
    struct hash_table ranked = {0};
    struct hash_table seen = {0};
    bool has_host_layout = false;
    bool has_a_rank_twice = false;
    const struct result *end = profile->results + profile->result_count;
    for (const struct result *result = profile->results; result < end; result++) {
        has_host_layout |= result->is_of_host;
        EACH_PROCESS_OF (result, process) {
            if (process->rank >= 0)
                hash_table_add_once(&ranked, &scratch, program_in_run(result, process));
        }
    }
    for (const struct result *result = profile->results; has_host_layout && result < end;
         result++) {
        EACH_PROCESS_OF (result, process) {
            uint64_t program = program_in_run(result, process);
            has_a_rank_twice |=
                hash_table_has(&ranked, program) &&
                !hash_table_add_once(&seen, &scratch, hash_mix(program, (uint64_t)process->rank));
        }
    }
    arena_release(&scratch);
    return has_a_rank_twice;
}

const char *result_file_name(const struct result *result)
{
    return result->files.csv ? result->files.csv : result->files.ini;
}

const char *result_process_name(struct arena *arena, const struct result *result,
                                const struct process_status *process)
{
    const char *file = basename(result_file_name(result));
    if (!process->program)
        return result->did_not_fit ? arena_strndup(arena, file, strlen(file) - strlen(".ini"))
                                   : file;
    const char *rank = process->rank >= 0 ? arena_printf(arena, "rank %ld, ", process->rank) : "";
    const char *ended = text_equal(process->ended, RESULT_ENDED_UNKNOWN) ? NULL : process->ended;
    return arena_printf(arena, "%s (%spid %ld on %s%s%s)", process->program, rank, process->pid,
                        result->host ? result->host : "an unknown host", ended ? ", " : "",
                        ended ? ended : "");
}
