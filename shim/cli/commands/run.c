#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/environment.h"
#include "base/say.h"
#include "cli/commands/commands.h"
#include "cli/commands/config_options.h"
#include "cli/commands/report.h"
#include "cli/launch/marker_hint.h"
#include "cli/launch/preloading.h"
#include "cli/launch/reruns.h"
#include "cli/launch/taken_name.h"
#include "results/directory.h"
#include "results/problems.h"

enum { OPTION_EXACT = FIRST_OWN_OPTION, OPTION_REPEAT, MAX_REPEATS = 10000 };

static const char help[] =
    "usage: regionstat run [OPTION...] [--] COMMAND [ARGUMENT...]\n\n"
    "Checks the config, runs and measures COMMAND, prints the report on stderr, and ends as\n"
    "COMMAND did. After a mistake in the config it exits 125 without starting "
    "COMMAND.\n\n" CONFIG_OPTIONS_HELP
    "      --exact            run COMMAND once for each set of events that fit together\n"
    "      --repeat N         measure N times, so that report and diff can show the spread\n"
    "  -q, --quiet            print no report\n\n"
    "examples:\n"
    "  regionstat run -- xz -T2 big.tar\n"
    "  regionstat run --sample -- ./app\n"
    "  regionstat run -f 'Solver::*' --percentiles --interval 100ms -- ./app\n"
    "  regionstat run -e cycles,instructions,@cache --label size=4096 -- ./app 4096\n"
    "  srun regionstat run -c job.ini -- ./app\n";

struct run_options {
    struct config_options config;
    bool exact;
    bool quiet;
    size_t repeats;
};

static bool take_repeats(size_t *repeats)
{
    char *end;
    *repeats = strtoul(optarg, &end, 10);
    if (!*end && *repeats >= 1 && *repeats <= MAX_REPEATS)
        return true;
    SAY("--repeat takes a number from 1 to 10000, not '", optarg, "'");
    return false;
}

/* In `--sample cycles -- ./app`, the event would be the command. */
static bool lacks_equals_sign(struct arena *arena, char *const argv[])
{
    if (strcmp(argv[optind - 1], "--sample") != 0 || preloading_search(arena, argv[optind]))
        return false;
    for (char *const *word = argv + optind; *word; word++) {
        if (strcmp(*word, "--") == 0) {
            SAY("--sample takes its event after '=', as in --sample=", argv[optind]);
            return true;
        }
    }
    return false;
}

static bool parse_options(struct run_options *options, int argc, char *argv[])
{
    static const struct option known[] = {CONFIG_LONG_OPTIONS,
                                          {"exact", no_argument, NULL, OPTION_EXACT},
                                          {"repeat", required_argument, NULL, OPTION_REPEAT},
                                          {"quiet", no_argument, NULL, 'q'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    for (int option;
         (option = getopt_long(argc, argv, "+:qh" CONFIG_SHORT_OPTIONS, known, NULL)) != -1;) {
        if (option == 'h') {
            fputs(help, stdout);
            exit(0);
        }
        if (option == 'q')
            options->quiet = true;
        else if (option == OPTION_EXACT)
            options->exact = true;
        else if (option == OPTION_REPEAT ? !take_repeats(&options->repeats)
                                         : !config_options_take(&options->config, option, argv))
            return false;
    }
    if (optind == argc)
        SAY("run needs a command; see 'regionstat run --help'");
    return optind < argc && !lacks_equals_sign(&options->config.arena, argv);
}

static char *output_directory(const struct job *job)
{
    char *output = arena_strdup(job->arena, job->run.directory);
    *strrchr(output, '/') = '\0';
    return output;
}

/* By the file system's clock, which may be a server's. */
static time_t last_change_of_output(const struct job *job)
{
    struct stat status;
    return stat(output_directory(job), &status) == 0 ? status.st_mtime : 0;
}

/* The shim would find the same stand-in, but the report has to know of it too. */
static bool settle_directory(struct job *job)
{
    char *output = output_directory(job);
    int error = *output ? -directory_make(output) : 0;
    if (!error && access(arena_printf(job->arena, "%s/.", output), W_OK | X_OK) != 0)
        error = errno;
    if (!error || access(job->run.directory, W_OK | X_OK) == 0)
        return true;

    struct result_place place = {
        .directory = job->run.directory,
        .stand_in = directory_stand_in(job->arena, getenv("TMPDIR"), geteuid(), job->run.name)};
    if (directory_make_stand_in(place.stand_in) != 0) {
        SAY("cannot write to ", output, " (", text_of_errno(error), ") or the temporary directory");
        return false;
    }
    directory_turn_to_stand_in(&place);
    if (job->run.launch.rank <= 0)
        directory_say_unsettled(&place, -error);
    job->run.directory = place.directory;
    output = output_directory(job);
    struct plan *moved = memcpy(arena_alloc(job->arena, sizeof(*moved)), job->plan, sizeof(*moved));
    moved->output_dir = output;
    job->plan = moved;
    job->environment = environment_with(job->arena, job->environment, "REGIONSTAT_OUTPUT", output);
    return true;
}

/* Says what is wrong, in the shim's stead, and returns whether the command may start. */
static bool check_job(struct job *job, bool exact)
{
    const struct schedule *schedule = schedule_build(job->arena, job->plan, ALL_PASSES);
    bool is_fatal = job->plan->mistake_count > 0 || job->plan->strict || schedule->sampler.refusal;
    bool was_told = problems_were_told(job->arena, schedule, &job->run, &job->environment);
    if (problems_tell(schedule, was_told && !is_fatal) && is_fatal)
        return false;
    if (exact && schedule->sampler.name) {
        SAY("--exact joins the counts of several runs, and cannot join samples; drop it or "
            "--sample");
        return false;
    }
    if (exact && job->plan->interval_ns > 0) {
        SAY("--exact joins runs that do not keep pace with each other; drop it or --interval");
        return false;
    }
    if (exact && schedule->multiplex_set_count > 1)
        job->passes = schedule_build(job->arena, job->plan, 1)->multiplex_set_count;

    const char *obstacle = preloading_obstacle(job->arena, job->argv[0]);
    if (obstacle && job->run.launch.rank <= 0)
        SAY(job->argv[0], " cannot be measured: ", obstacle);
    return !(obstacle && job->plan->strict) && reruns_are_possible(job);
}

static bool prepare_job(struct job *job, struct run_options *options)
{
    struct config_options *config = &options->config;
    if (plan_config_is_pipe(config->environment)) {
        SAY("the config is a pipe, which the program could not read again; save it to a file");
        return false;
    }
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof(host) - 1);
    config_options_set(config, ENV_INVOCATION,
                       arena_printf(job->arena, "%s.%d.%lld", host, getpid(),
                                    (long long)clock_ns(CLOCK_REALTIME)));
    job->plan = config_options_load(config, NULL);
    job->run = run_find(job->arena, job->plan, config->environment, basename(job->argv[0]));
    job->run.invocation = taken_name_invocation(job->arena, &job->run.launch, job->run.invocation);
    config_options_set(config, ENV_INVOCATION, job->run.invocation);
    job->environment = preloading_environment(job->arena, config->environment, job->plan->markers);
    if (!job->environment || (job->plan->mistake_count == 0 && !settle_directory(job)) ||
        !check_job(job, options->exact) || !taken_name_clear(job))
        return false;
    if (!options->quiet && job->run.launch.rank <= 0 && job->plan->markers != ALL_TOOLS)
        marker_hint_give(job->arena, job->argv, job->plan->markers);
    job->environment = run_pass_on(job->arena, &job->run, job->environment);
    return true;
}

int command_run(int argc, char *argv[])
{
    static struct run_options options;
    options.config.environment = environ;
    if (!parse_options(&options, argc, argv))
        return EXIT_NOT_STARTED;
    struct job job = {.arena = &options.config.arena,
                      .argv = argv + optind,
                      .passes = 1,
                      .repeats = options.repeats};
    if (!prepare_job(&job, &options))
        return EXIT_NOT_STARTED;

    bool reports = !options.quiet && !job_is_rank(&job);
    if (!reports && job.passes == 1 && job.repeats == 0)
        child_exec(job.argv, job.environment);
    time_t since = last_change_of_output(&job);
    struct child_ending ending = reruns_run(&job);
    (void)signal(SIGPIPE, SIG_IGN);
    if (reports)
        report_print_run(job.run.directory, job.run.invocation, since, stderr);
    child_imitate(ending);
}
