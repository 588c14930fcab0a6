#include "cli/launch/reruns.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/say.h"
#include "cli/launch/exact.h"

struct progress {
    const struct job *job;
    off_t input_offset;
    size_t runs;
    struct child_ending first;
    struct child_ending last;
    bool stopped;
};

bool reruns_are_possible(const struct job *job)
{
    if (job->passes <= 1 && job->repeats <= 1)
        return true;
    if (job_is_rank(job)) {
        SAY("a launcher cannot start a rank twice; put regionstat first, as in "
            "'regionstat run --exact -- mpirun ./app'");
        return false;
    }
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0 ||
        (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)))
        return true;
    SAY("the command has to run more than once, and its standard input is a pipe, which cannot be "
        "replayed; redirect it from a file, or from /dev/null");
    return false;
}

static void run_once(struct progress *progress, char **environment, const char *directory)
{
    if (progress->runs > 0 && progress->input_offset >= 0)
        lseek(STDIN_FILENO, progress->input_offset, SEEK_SET);
    progress->last = child_run(progress->job->argv, environment, directory);
    if (progress->runs++ == 0)
        progress->first = progress->last;
    int status = progress->last.status;
    bool never_ran = WIFEXITED(status) && WEXITSTATUS(status) >= EXIT_NOT_STARTED &&
                     WEXITSTATUS(status) <= EXIT_NOT_STARTED + 2;
    progress->stopped = progress->last.interrupted || WIFSIGNALED(status) || never_ran;
    if (!progress->stopped && status != progress->first.status) {
        SAY("the command ended unlike its first run, so it is not run again");
        progress->stopped = true;
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)kind, (void)where;
    return remove(path);
}

static void run_passes(struct progress *progress, char **environment, const struct run *run)
{
    const struct job *job = progress->job;
    struct arena *arena = job->arena;
    const char *scratch = arena_printf(arena, "%s/.passes.%s", run->directory, run->invocation);
    const char **directories = arena_alloc(arena, job->passes * sizeof(*directories));
    environment = environment_with(arena, environment, "REGIONSTAT_OUTPUT", scratch);
    environment = environment_with(arena, environment, "REGIONSTAT_LAYOUT", "process");
    size_t done = 0;
    while (done < job->passes && !progress->stopped) {
        const char *number = arena_printf(arena, "%zu", done + 1);
        directories[done++] = arena_printf(arena, "%s/%s", scratch, number);
        SAY("pass ", number, arena_printf(arena, " of %zu", job->passes));
        char **named = environment_with(arena, environment, "REGIONSTAT_RUN", number);
        run_once(progress, environment_with(arena, named, ENV_PASS, number), scratch);
    }
    if (access(scratch, F_OK) != 0)
        return;
    if (exact_merge(job->plan, directories, done, run) == 0)
        nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    else
        SAY("the passes' own results are kept in ", scratch);
}

static void run_measurement(struct progress *progress, char **environment, const struct run *run)
{
    if (progress->job->passes > 1)
        run_passes(progress, environment, run);
    else
        run_once(progress, environment, run->directory);
}

struct child_ending reruns_run(const struct job *job)
{
    struct progress progress = {.job = job, .input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR)};
    if (job->repeats == 0)
        run_measurement(&progress, job->environment, &job->run);
    for (size_t repeat = 1; repeat <= job->repeats && !progress.stopped; repeat++) {
        struct arena *arena = job->arena;
        struct plan named = *job->plan;
        named.run_name = arena_printf(arena, "%s.%zu", job->run.name, repeat);
        char **environment =
            environment_with(arena, job->environment, "REGIONSTAT_RUN", named.run_name);
        environment = environment_with(arena, environment, ENV_REPEAT_OF, job->run.name);
        environment =
            environment_with(arena, environment, ENV_REPEAT, arena_printf(arena, "%zu", repeat));
        struct run run = run_find(arena, &named, environment, job->argv[0]);
        run_measurement(&progress, environment, &run);
    }
    return progress.last;
}
