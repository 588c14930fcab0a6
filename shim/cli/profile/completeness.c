#include "cli/profile/completeness.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc.h"
#include "base/spelling.h"
#include "results/format.h"

enum { RANGES_AT_MOST = 24, STAT_STATE = 3, STAT_START_TIME = 22 };

/* A process that began after the result did has only been given the same pid. */
static bool is_alive(const struct process_status *process)
{
    char stat[1024];
    proc_read((pid_t)process->pid, "stat", stat, sizeof(stat));
    const char *state = proc_stat_field(stat, STAT_STATE);
    if (!state || *state == 'Z')
        return false;
    double began = (double)(clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME)) / NS_PER_SECOND +
                   (double)proc_stat_number(stat, STAT_START_TIME) / (double)sysconf(_SC_CLK_TCK);
    return began < (double)process->start_ns / NS_PER_SECOND + 2;
}

static bool is_this_host(const char *host)
{
    static char this_host[HOST_NAME_MAX + 1];
    if (!*this_host)
        gethostname(this_host, sizeof(this_host) - 1);
    return text_equal(host, this_host);
}

static bool is_unfinished(const struct process_status *process)
{
    return process->state == STATE_CHECKPOINT ||
           (process->state == STATE_STARTED && !process->has_rows);
}

enum fate process_fate(const struct result *result, const struct process_status *process)
{
    if (result->refusal)
        return FATE_UNREMARKABLE;
    if (result->is_report || result->did_not_fit)
        return result->is_report ? FATE_PASSED_OVER : FATE_DID_NOT_FIT;
    if (is_unfinished(process)) {
        enum fate fate = !is_this_host(result->host) ? FATE_ELSEWHERE
                         : is_alive(process)         ? FATE_RUNNING
                                                     : FATE_KILLED;
        return process->has_rows ? fate : fate + 1;
    }
    const char *ended = process->ended ? process->ended : "";
    if (word_after(ended, "signal"))
        return FATE_SIGNALLED;
    if (same_word(ended, RESULT_ENDED_UNKNOWN))
        return FATE_ENDED_UNSEEN;
    if (word_after(ended, "exit ") && !same_word(ended, "exit 0"))
        return FATE_FAILED;
    if (process->left_by_exec)
        return FATE_LEFT_BY_EXEC;
    return process->state == STATE_UNKNOWN && !result->files.named ? FATE_WITHOUT_INI
                                                                   : FATE_UNREMARKABLE;
}

bool completeness_may_grow(const struct profile *profile)
{
    for (size_t i = 0; i < profile->result_count; i++) {
        EACH_PROCESS_OF (&profile->results[i], process) {
            enum fate fate = process_fate(&profile->results[i], process);
            if (fate == FATE_RUNNING || fate == FATE_RUNNING_WITHOUT_ROWS ||
                fate == FATE_ELSEWHERE || fate == FATE_ELSEWHERE_WITHOUT_ROWS)
                return true;
        }
    }
    return false;
}

static void add_range(struct arena *arena, struct missing_ranks *missing, long first, long end)
{
    if (first >= end)
        return;
    missing->count += end - first;
    const char *range = end - first == 1 ? arena_printf(arena, "%ld", first)
                                         : arena_printf(arena, "%ld-%ld", first, end - 1);
    if (missing->ranges <= RANGES_AT_MOST)
        missing->list = arena_printf(arena, "%s%s%s", missing->list, missing->ranges ? ", " : "",
                                     missing->ranges < RANGES_AT_MOST ? range : "...");
    missing->ranges++;
}

static int compare_ranks(const void *left, const void *right)
{
    return (*(const long *)left > *(const long *)right) -
           (*(const long *)left < *(const long *)right);
}

struct missing_ranks completeness_missing_ranks(const struct profile *profile, size_t *next)
{
    struct missing_ranks missing = {.list = ""};
    const char *run = profile->results[*next].run;
    struct arena scratch = {0};
    long *present = NULL;
    size_t count = 0;
    bool whole_directory = false;
    for (; *next < profile->result_count && text_equal(profile->results[*next].run, run); ++*next) {
        const struct result *result = &profile->results[*next];
        if (result->lowest_rank < 0)
            continue;
        whole_directory |= !result->files.named;
        missing.size = MAX(missing.size, result->ranks);
        EACH_PROCESS_OF (result, process) {
            if (process->has_rows && process->rank >= 0)
                *ARENA_PUSH(&scratch, present, count) = process->rank;
        }
    }
    if (count > 0)
        qsort(present, count, sizeof(*present), compare_ranks);
    for (size_t i = 0; i <= count; i++)
        add_range(profile->arena, &missing, i > 0 ? present[i - 1] + 1 : 0,
                  i < count ? present[i] : missing.size);
    arena_release(&scratch);
    /* Whoever names single files has chosen the ranks. */
    bool are_chosen =
        !whole_directory || profile->options.rank_count > 0 || profile->options.host_count > 0;
    return are_chosen ? (struct missing_ranks){0} : missing;
}

static const char *gap_of_process(struct arena *arena, const struct result *result,
                                  const struct process_status *process)
{
    if (result->refusal)
        return arena_printf(arena, "%s was left out", result_file_name(result));
    enum fate fate = process_fate(result, process);
    const char *what = NULL;
    if (is_unfinished(process) || fate == FATE_DID_NOT_FIT)
        what = process->has_rows ? "left only a checkpoint" : "left no rows";
    else if (fate == FATE_SIGNALLED)
        what = "did not run to its end";
    else if (fate == FATE_FAILED && process == process->top)
        what = "failed";
    else if (fate == FATE_LEFT_BY_EXEC && process == process->top)
        what = "went on as a program that was not measured";
    else if (fate == FATE_ENDED_UNSEEN)
        what = "is not known to have ended well";
    return what ? arena_printf(arena, "%s %s", result_process_name(arena, result, process), what)
                : NULL;
}

const char *completeness_gap(const struct profile *profile, const char *program)
{
    struct arena *arena = profile->arena;
    for (size_t i = 0; i < profile->result_count; i++) {
        const struct result *result = &profile->results[i];
        if (result->unlisted_count > 0)
            return arena_printf(arena, "%s has rows of a process whose end is not recorded",
                                result_file_name(result));
        EACH_PROCESS_OF (result, process) {
            if (result->is_report || (process->program && strcmp(process->program, program) != 0))
                continue;
            const char *gap = gap_of_process(arena, result, process);
            if (!gap && process->top != process)
                gap = gap_of_process(arena, process->top_result, process->top);
            if (gap)
                return gap;
        }
    }
    for (size_t next = 0; next < profile->result_count;) {
        struct missing_ranks missing = completeness_missing_ranks(profile, &next);
        if (missing.count > 0)
            return arena_printf(arena, "ranks are missing: %s", missing.list);
    }
    return NULL;
}

struct profile completeness_run_alone(const struct profile *profile, const struct result *member)
{
    struct profile run = *profile;
    struct result *end = run.results += member - profile->results;
    while (run.results > profile->results && text_equal(run.results[-1].run, member->run))
        run.results--;
    while (end < profile->results + profile->result_count && text_equal(end->run, member->run))
        end++;
    run.result_count = (size_t)(end - run.results);
    return run;
}
