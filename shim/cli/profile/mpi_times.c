#include "cli/profile/mpi_times.h"

#include <math.h>
#include <stdlib.h>

#include "cli/profile/mpi_functions.h"
#include "cli/profile/spell.h"
#include "cli/profile/view.h"
#include "cli/read/path.h"
#include "functions/inspect/mpi_names.h"

/* A wait for less than this share of the ranks' time is not worth naming a rank for. */
#define NOTABLE_WAIT 0.05

/* A call within another, as from a callback that has a region, is in that one's time. */
static bool has_mpi_ancestor(const struct csv_column *path)
{
    char name[LONGEST_MPI_NAME];
    for (size_t end = path_last_slash(path->text, path->length), slash; end > 0; end = slash) {
        slash = path_last_slash(path->text, end);
        size_t length = end - slash - 1;
        if (length >= sizeof(name))
            continue;
        *(char *)mempcpy(name, path->text + slash + 1, length) = '\0';
        if (mpi_call_stem(name))
            return true;
    }
    return false;
}

void mpi_times_add_row(struct profile *profile, uint32_t thread, const struct record *row)
{
    const struct csv_column *path = row->fields[COLUMN_PATH];
    const char *stem = mpi_call_stem(row->fields[COLUMN_REGION]->text);
    double time = fmax((double)row->fields[COLUMN_TIME_NS]->number, 0);
    if (path->length > 1 && (!stem || has_mpi_ancestor(path)))
        return;
    while (profile->mpi_times_count <= thread)
        *ARENA_PUSH(profile->arena, profile->mpi_times, profile->mpi_times_count) =
            (struct mpi_times){0};
    struct mpi_times *times = &profile->mpi_times[thread];
    if (path->length <= 1)
        times->all += time;
    else if (!strcmp(stem, "Init") || !strcmp(stem, "Init_thread") || !strcmp(stem, "Session_init"))
        times->init += time;
    else if (!strcmp(stem, "Finalize") || !strcmp(stem, "Session_finalize"))
        times->finalize += time;
    else
        times->mpi += time;
}

/* A process has the times of its thread that is longest in MPI. False if none calls MPI. */
static bool take_process(const struct profile *profile, size_t *thread, struct mpi_rank *rank)
{
    uint32_t index = profile->threads[*thread].process;
    const struct merged_process *process = &profile->processes[index];
    /* A host's result has one size for all of its launches. */
    long size = process->result->is_of_host ? 0 : process->result->ranks;
    *rank = (struct mpi_rank){.run = profile->repeats > 1 ? NULL : process->run,
                              .program = process->program,
                              .size = size > 0 ? size : 0,
                              .rank = process->rank > 0 ? process->rank : 0,
                              .host = process->host};
    size_t callers = 0;
    for (; *thread < profile->mpi_times_count && profile->threads[*thread].process == index;
         ++*thread) {
        const struct mpi_times *times = &profile->mpi_times[*thread];
        if (times->mpi + times->init + times->finalize > 0 &&
            (callers++ == 0 || times->mpi > rank->times.mpi))
            rank->times = *times;
    }
    rank->has_other_callers = callers > 1;
    return callers > 0;
}

static int compare_launches(const struct mpi_rank *left, const struct mpi_rank *right)
{
    int order = left->run ? strverscmp(left->run, right->run) : 0;
    if (order == 0 && left->by_size)
        order = (left->size > right->size) - (left->size < right->size);
    return order == 0 && left->by_program ? strcmp(left->program, right->program) : order;
}

static int compare_ranks(const void *left_item, const void *right_item)
{
    const struct mpi_rank *left = left_item;
    const struct mpi_rank *right = right_item;
    int order = compare_launches(left, right);
    return order ? order : (left->rank > right->rank) - (left->rank < right->rank);
}

static size_t launch_end(const struct mpi_rank ranks[], size_t count, size_t first)
{
    size_t end = first;
    while (end < count && compare_launches(&ranks[first], &ranks[end]) == 0)
        end++;
    return end;
}

/*
 * A named run holds all of a job script's launches. One launch may have several programs, so two
 * are told apart only where they have the same rank: by their sizes, and then by their programs.
 */
static void split_launches(struct mpi_rank ranks[], size_t count, bool by_size)
{
    for (size_t first = 0, end; first < count; first = end) {
        end = launch_end(ranks, count, first);
        bool splits = false;
        for (const struct mpi_rank *rank = ranks + first + 1; rank < ranks + end; rank++) {
            bool differs = by_size ? rank->size && rank[-1].size && rank->size != rank[-1].size
                                   : !text_equal(rank->program, rank[-1].program);
            splits |= differs && rank->rank == rank[-1].rank;
        }
        for (size_t i = first; i < end; i++)
            *(by_size ? &ranks[i].by_size : &ranks[i].by_program) = splits;
        qsort(ranks + first, end - first, sizeof(*ranks), compare_ranks);
    }
}

static const char *launch_name(struct arena *arena, const struct mpi_rank *rank)
{
    if (!rank->by_size || rank->size == 0)
        return rank->by_size || rank->by_program ? rank->program : NULL;
    return arena_printf(arena, "%s, %s", rank->program,
                        spell_plural(arena, (amount)rank->size, "rank", "ranks"));
}

static void add_times(struct mpi_times *sum, const struct mpi_times *part, double weight)
{
    sum->all += weight * part->all;
    sum->mpi += weight * part->mpi;
    sum->init += weight * part->init;
    sum->finalize += weight * part->finalize;
}

/* A rank has several processes where there are repeats, or launches that are alike. */
static size_t join_processes(struct mpi_rank ranks[], size_t count, size_t repeats)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct mpi_rank process = ranks[i];
        if (kept == 0 || compare_ranks(&ranks[kept - 1], &process) != 0) {
            ranks[kept] = process;
            ranks[kept++].times = (struct mpi_times){0};
        }
        struct mpi_rank *rank = &ranks[kept - 1];
        add_times(&rank->times, &process.times, 1 / (double)repeats);
        rank->has_other_callers |= process.has_other_callers;
        if (!text_equal(rank->host, process.host))
            rank->host = NULL;
    }
    return kept;
}

/*
 * A rank holds the others up as far as it computes longer and they are longer in MPI. Either alone
 * may be work after MPI_Finalize, or a slow link. They may also do their waiting in MPI_Finalize.
 */
static void find_awaited(struct mpi_job *job)
{
    struct mpi_times sum = {0};
    for (size_t i = 0; i < job->rank_count; i++)
        add_times(&sum, &job->ranks[i].times, 1);
    double count = (double)job->rank_count;
    double least = NOTABLE_WAIT * (mpi_compute_ns(&sum) + sum.mpi) / count;
    for (const struct mpi_rank *rank = job->ranks; count > 1 && rank < job->ranks + job->rank_count;
         rank++) {
        double compute = mpi_compute_ns(&rank->times);
        double waiting = rank->times.mpi + rank->times.finalize;
        double wait = fmin(compute - (mpi_compute_ns(&sum) - compute) / (count - 1),
                           (sum.mpi + sum.finalize - waiting) / (count - 1) - waiting);
        if (wait > fmax(least, job->wait_ns)) {
            job->awaited = rank;
            job->wait_ns = wait;
        }
    }
}

size_t mpi_jobs(const struct view *view, struct mpi_job **jobs)
{
    const struct profile *profile = view->profile;
    struct mpi_rank *ranks = NULL;
    size_t count = 0;
    for (size_t thread = 0; thread < profile->mpi_times_count;) {
        const char *program = profile->processes[profile->threads[thread].process].program;
        struct mpi_rank rank;
        if (take_process(profile, &thread, &rank) && view_selects_program(view->options, program))
            *ARENA_PUSH(profile->arena, ranks, count) = rank;
    }
    if (count > 0)
        qsort(ranks, count, sizeof(*ranks), compare_ranks);
    split_launches(ranks, count, true);
    split_launches(ranks, count, false);
    count = join_processes(ranks, count, profile->repeats);

    size_t job_count = 0;
    *jobs = NULL;
    for (size_t first = 0, end; first < count; first = end) {
        end = launch_end(ranks, count, first);
        struct mpi_job *job = ARENA_PUSH(profile->arena, *jobs, job_count);
        *job = (struct mpi_job){.launch = launch_name(profile->arena, &ranks[first]),
                                .ranks = ranks + first,
                                .rank_count = end - first};
        find_awaited(job);
    }
    return job_count;
}
