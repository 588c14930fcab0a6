#include "cli/launch/taken_name.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/say.h"
#include "base/spelling.h"
#include "cli/profile/completeness.h"
#include "cli/read/file_names.h"
#include "cli/read/run_directory.h"
#include "recorder/refresh.h"
#include "results/directory.h"
#include "results/timestamp.h"

/* Hidden, so that neither a report nor a shell's wildcard takes it for a run. */
#define REPLACED_RUNS ".replaced"

struct old_runs {
    const char **directories;
    size_t count;
};

/* That of the job's run itself for 0. */
static const char *repeat_directory(const struct job *job, size_t repeat)
{
    if (repeat == 0)
        return job->run.directory;
    char buffer[NAME_MAX + 1];
    struct text name = TEXT_IN(buffer);
    run_add_file_name(&name, arena_printf(job->arena, "%s.%zu", job->run.name, repeat));
    return file_name_in(job->arena, file_name_parent(job->arena, job->run.directory),
                        text_string(&name));
}

static bool is_being_written(const char *directory)
{
    struct arena scratch = {0};
    struct file_set set = {0};
    struct profile profile = {.arena = &scratch};
    file_set_add_directory(&scratch, &set, directory);
    bool is_running = false;
    for (size_t i = 0; i < set.count; i++)
        results_add(&profile, &scratch, &set.files[i]);
    for (size_t i = 0; i < profile.result_count; i++) {
        EACH_PROCESS_OF (&profile.results[i], process) {
            enum fate fate = process_fate(&profile.results[i], process);
            is_running |= fate == FATE_RUNNING || fate == FATE_RUNNING_WITHOUT_ROWS;
        }
    }
    arena_release(&scratch);
    return is_running;
}

const char *taken_name_invocation(struct arena *arena, const struct launch *launch, const char *own)
{
    return launch->rank >= 0 && launch->launch_run
               ? arena_printf(arena, "%s/%s", launch->launch_run, own)
               : own;
}

/* The launch's other ranks may be writing there already, and so may a launch that runs beside it.
 */
static bool is_of_an_ended_launch(const struct job *job, const struct run_directory *run)
{
    const char *own_launch = taken_name_invocation(job->arena, &job->run.launch, "");
    return run->invocation && !word_after(run->invocation, own_launch) && !run->is_unfinished;
}

/* False after a message. */
static bool find_old_runs(const struct job *job, struct old_runs *old)
{
    struct arena *arena = job->arena;
    for (size_t repeat = 0;; repeat++) {
        const char *directory = repeat_directory(job, repeat);
        bool is_needed = repeat == 0 ? job->repeats == 0 : repeat <= job->repeats;
        if (repeat > job->repeats && access(directory, F_OK) != 0)
            return true;
        struct run_directory run;
        if (access(directory, F_OK) != 0 ||
            !run_directory_describe(arena, arena, directory, &run) || !run.has_ini)
            continue;
        bool is_ours = repeat == 0 ? !run.repeat_of : text_equal(run.repeat_of, job->run.name);
        if (!is_ours && is_needed) {
            SAY(directory, " is taken by ", run.repeat_of ? "a repeat of run " : "run ",
                run.repeat_of ? run.repeat_of : run.name, "; choose another name, or remove it");
            return false;
        }
        if (job_is_rank(job)) {
            is_ours &= is_of_an_ended_launch(job, &run);
        } else if (is_ours && is_being_written(directory)) {
            SAY("a run named ", job->run.name,
                " is still running; choose another name, or start both "
                "from a script under one 'regionstat run'");
            return false;
        }
        if (is_ours)
            *ARENA_PUSH(arena, old->directories, old->count) = directory;
    }
}

/* All ranks of a launch name the same place, so only one can move a run there. */
static const char *place_for_old_runs(const struct job *job)
{
    char buffer[NAME_MAX];
    struct text name = TEXT_IN(buffer);
    if (job_is_rank(job)) {
        run_add_file_name(&name, job->run.launch.launch_run);
    } else {
        timestamp_add_compact(&name, clock_ns(CLOCK_REALTIME));
        text_add_char(&name, '-');
        text_add_unsigned(&name, (uint64_t)getpid());
    }
    return arena_printf(job->arena, "%s/" REPLACED_RUNS "/%s",
                        file_name_parent(job->arena, job->run.directory), text_string(&name));
}

static bool move_aside(const struct job *job, const struct old_runs *old)
{
    const char *aside = place_for_old_runs(job);
    int error = -directory_make(aside);
    for (size_t i = 0; !error && i < old->count; i++) {
        if (rename(old->directories[i],
                   file_name_in(job->arena, aside, basename(old->directories[i]))) != 0)
            error = errno;
    }
    if (job_is_rank(job) && (error == ENOENT || error == ENOTEMPTY || error == EEXIST))
        return true; /* another rank was first */
    if (error)
        SAY("cannot move the earlier run named ", job->run.name, " aside: ", text_of_errno(error));
    else
        SAY("the earlier run named ", job->run.name, " is now ", aside, "/",
            basename(job->run.directory));
    return !error;
}

bool taken_name_clear(const struct job *job)
{
    /* A run within a run of its name is a part of that. */
    const char *outer = getenv(ENV_PARENT_RUN);
    if (!job->plan->run_name || text_equal(outer, job->run.name))
        return true;
    if (!job_is_rank(job))
        recorder_refresh(&job->run.directory, 1);
    struct old_runs old = {0};
    return find_old_runs(job, &old) && (old.count == 0 || move_aside(job, &old));
}
