#include "cli/render/mpi_section.h"

#include <math.h>
#include <stdlib.h>

#include "base/spelling.h"
#include "cli/profile/mpi_functions.h"
#include "cli/profile/mpi_times.h"
#include "cli/profile/spell.h"

/* Of more ranks than this, the table has so many from each end. */
enum { ALL_RANKS_UP_TO = 32, RANKS_AT_EACH_END = 8 };

static void add_rank(struct grid *grid, const struct mpi_job *job, const struct mpi_rank *rank)
{
    struct arena *arena = &grid->scratch;
    enum style style = rank == job->awaited ? STYLE_YELLOW : STYLE_PLAIN;
    grid_add_row(grid, 0, arena_printf(grid->arena, "rank %ld", rank->rank), "");
    grid_add_cell(grid, style, spell_time(arena, mpi_compute_ns(&rank->times)));
    grid_add_cell(grid, STYLE_PLAIN, spell_time(arena, rank->times.mpi));
    grid_add_cell(grid, STYLE_PLAIN, arena_printf(arena, "%.1f%%", 100 * mpi_share(&rank->times)));
    grid_add_cell(grid, style, rank->host ? rank->host : "several");
}

static int by_longest_compute(const void *left_item, const void *right_item)
{
    double left = mpi_compute_ns(&(*(const struct mpi_rank *const *)left_item)->times);
    double right = mpi_compute_ns(&(*(const struct mpi_rank *const *)right_item)->times);
    return (left < right) - (left > right);
}

static void add_ranks(struct grid *grid, const struct mpi_job *job)
{
    size_t count = job->rank_count;
    const struct mpi_rank **ranks = arena_alloc(grid->arena, count * sizeof(struct mpi_rank *));
    for (size_t i = 0; i < count; i++)
        ranks[i] = &job->ranks[i];
    bool shows_all = count <= ALL_RANKS_UP_TO;
    if (!shows_all)
        qsort(ranks, count, sizeof(struct mpi_rank *), by_longest_compute);
    for (size_t i = 0; i < count; i++) {
        if (shows_all || i < RANKS_AT_EACH_END || i >= count - RANKS_AT_EACH_END ||
            ranks[i] == job->awaited)
            add_rank(grid, job, ranks[i]);
    }
}

static const char *verdict(struct arena *arena, const struct mpi_job *job)
{
    const struct mpi_rank *rank = job->awaited;
    if (!rank)
        return "No rank holds the others up for long.";
    return arena_printf(arena, "The others wait for rank %ld%s%s, about %s each.", rank->rank,
                        rank->host ? " on " : "",
                        rank->host ? spell_printable(arena, rank->host) : "",
                        spell_time(arena, job->wait_ns));
}

static void print_job(const struct mpi_job *job, bool names_run, struct arena *arena,
                      const struct terminal *terminal)
{
    struct grid grid = {.arena = arena, .title = "without MPI_Init, MPI_Finalize"};
    grid_add_column(&grid, "compute");
    grid_add_column(&grid, "MPI");
    grid_add_column(&grid, "MPI%");
    grid_add_column(&grid, "host")->left_aligned = true;
    const char *heading = names_run ? arena_printf(arena, "run %s", job->ranks->run) : NULL;
    if (job->launch)
        heading = comma_list_add(arena, heading, job->launch);
    if (heading)
        grid_add_heading(&grid, heading);
    add_ranks(&grid, job);
    grid_print(&grid, terminal);
    if (job->rank_count > 1)
        terminal_paragraph(terminal, job->awaited ? STYLE_BOLD : STYLE_PLAIN, "",
                           verdict(arena, job));
    if (job->rank_count > ALL_RANKS_UP_TO)
        terminal_paragraph(terminal, STYLE_PLAIN, "",
                           arena_printf(arena,
                                        "Of %s ranks, these compute longest and shortest; "
                                        "--rank and --format json give the others.",
                                        spell_count(arena, (amount)job->rank_count)));
    bool has_other_callers = false;
    for (size_t i = 0; i < job->rank_count; i++)
        has_other_callers |= job->ranks[i].has_other_callers;
    if (has_other_callers)
        terminal_paragraph(terminal, STYLE_PLAIN, "",
                           "Where several threads of a rank call MPI, its times are those of the "
                           "thread that is longest in MPI.");
}

static bool shows_mpi_calls(const struct view *view)
{
    for (size_t i = 0; i < view->tree_count; i++) {
        for (size_t j = 0; j < view->trees[i].count; j++) {
            if (mpi_call_stem(view->trees[i].nodes[j]->region))
                return true;
        }
    }
    return false;
}

void mpi_section_print(const struct view *view, const struct terminal *terminal)
{
    struct mpi_job *jobs;
    size_t count = mpi_jobs(view, &jobs);
    for (size_t i = 0; i < count; i++)
        print_job(&jobs[i], !text_equal(jobs[0].ranks->run, jobs[count - 1].ranks->run),
                  view->profile->arena, terminal);
    /* Which MPI functions -f picked is not known, and so neither is the time outside them. */
    if (count == 0 && view->profile->options.over == OVER_RANKS && shows_mpi_calls(view))
        terminal_paragraph(terminal, STYLE_PLAIN, "",
                           "The rank that is longest in an MPI call is usually waiting. Results of "
                           "'regionstat run --mpi' name the rank that it waits for.");
}

static void open_rank(struct json *json, const char *key, const struct mpi_rank *rank)
{
    json_open(json, key, '{');
    json_number(json, "rank", (amount)rank->rank);
    json_string(json, "host", rank->host);
}

static void add_job(struct json *json, const struct mpi_job *job)
{
    json_open(json, NULL, '{');
    json_string(json, "run", job->ranks->run);
    json_optional(json, "launch", job->launch);
    if (job->awaited) {
        open_rank(json, "waits_for", job->awaited);
        json_number(json, "wait_ns", round(job->wait_ns));
        json_close(json, '}');
    } else {
        json_string(json, "waits_for", NULL);
    }
    json_open(json, "ranks", '[');
    for (const struct mpi_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        open_rank(json, NULL, rank);
        json_number(json, "compute_ns", round(mpi_compute_ns(&rank->times)));
        json_number(json, "mpi_ns", round(rank->times.mpi));
        json_number(json, "mpi_share", mpi_share(&rank->times));
        json_number(json, "init_ns", round(rank->times.init));
        json_number(json, "finalize_ns", round(rank->times.finalize));
        json_flag(json, "several_threads", rank->has_other_callers);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

void mpi_section_add_json(struct json *json, const struct view *view)
{
    struct mpi_job *jobs;
    size_t count = mpi_jobs(view, &jobs);
    if (count == 0)
        return;
    json_open(json, "mpi", '[');
    for (size_t i = 0; i < count; i++)
        add_job(json, &jobs[i]);
    json_close(json, ']');
}
