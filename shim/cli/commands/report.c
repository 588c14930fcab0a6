/* regionstat report */
#include "cli/commands/report.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/say.h"
#include "base/spelling.h"
#include "cli/commands/commands.h"
#include "cli/commands/report_request.h"
#include "cli/commands/report_watch.h"
#include "cli/profile/hot.h"
#include "cli/profile/series_findings.h"
#include "cli/profile/series_lines.h"
#include "cli/profile/turns.h"
#include "cli/render/formats.h"
#include "cli/render/scaling.h"
#include "cli/render/series.h"

/* After a run, the program's own output should not scroll far away. */
enum { REGIONS_AFTER_A_RUN = 100 };

#define SHORTEST_PERIOD 0.1
#define LONGEST_PERIOD 86400

enum {
    OPTION_BY = FIRST_OWN_OPTION,
    OPTION_VALUE,
    OPTION_OVER,
    OPTION_WATCH,
    OPTION_SCALING,
    OPTION_HOT,
    OPTION_LINES,
    OPTION_SERIES
};
enum format {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_HTML,
    FORMAT_TRACE,
    FORMAT_FOLDED,
    FORMAT_PPROF
};

static const char help[] =
    "usage: regionstat report [OPTION...] [PATH...]\n"
    "\n"
    "Sums results by program and call path. A PATH is a result, a run's directory or an output\n"
    "directory, which means its newest run. The default is $REGIONSTAT_OUTPUT or regionstat.out.\n"
    "\n"
    "      --by WHAT         keep each thread, process, rank, host or run apart; with 'run',\n"
    "                        an output directory means all of its runs\n"
    "      --scaling LABEL   an output directory's runs side by side, by a numeric label (or\n"
    "                        ranks, or threads), with each region's speed-up and efficiency\n"
    "      --hot             the functions that 'run --sample' found in each region; --top and\n"
    "                        --min then choose functions\n"
    "      --lines           the same by source line, with inlined functions\n"
    "      --series          each region over time, for a run with --interval\n"
    "      --format FORMAT   table (default), csv, json, html, trace, folded or pprof\n"
    "      --value EVENT     use it instead of time for min, mean and max, and for stacks\n"
    "      --over WHAT       take those over threads or ranks (default: ranks, if any)\n"
    "      --watch[=SECONDS]\n"
    "                        redraw the table every second, or as given, until the run "
    "ends\n" SHARED_HELP "\n"
    "Exits with 1 if a file had to be left out or there is nothing to show, and with 2 for a\n"
    "mistake in the command.\n"
    "\n"
    "Examples:\n"
    "  regionstat report                              the newest run, as a tree\n"
    "  regionstat report --flat --top 10              where the time went\n"
    "  regionstat report --hot --depth 0              the hottest functions, in any region\n"
    "  regionstat report --by rank --region solve     one region in each rank\n"
    "  regionstat report --by run --format csv        a sweep, with its labels\n"
    "  regionstat report --scaling threads            which region scales worst\n"
    "  regionstat report --series                     does a step get slower?\n"
    "  regionstat report --format html > report.html  a flame graph and a heat map\n";

/* Returns 0 or an errno. */
static int print_as(enum format format, const struct view *view, const struct request *request,
                    FILE *stream)
{
    static void (*const printers[])(const struct view *, struct text *) = {
        [FORMAT_CSV] = print_csv,       [FORMAT_JSON] = print_json,   [FORMAT_HTML] = print_html,
        [FORMAT_FOLDED] = print_folded, [FORMAT_PPROF] = print_pprof, [FORMAT_TRACE] = print_trace,
    };
    if (format == FORMAT_TABLE) {
        const struct terminal terminal = terminal_for(stream, request->width, request->colour);
        (view->scaling  ? scaling_print_table
         : view->series ? series_print_table
                        : print_table)(view, &terminal);
        return terminal_flush(&terminal);
    }
    char buffer[OUTPUT_BUFFER];
    struct text out = text_to_file(buffer, sizeof(buffer), fileno(stream));
    (view->scaling && format == FORMAT_CSV ? scaling_print_csv : printers[format])(view, &out);
    return text_flush(&out);
}

/* The page has the series beside the rows, which hold more. NULL if there is none. */
static const struct view *view_over_time(struct request *request, const struct profile *whole,
                                         struct findings *findings)
{
    if (!series_is_in_some_result(whole))
        return NULL;
    struct merge_options options = whole->options;
    options.keep_intervals = true;
    options.keep_member_values = false;
    struct profile *profile = profile_merge_again(whole, &options);
    for (size_t i = 0; profile && i < MIN(profile->result_count, whole->result_count); i++) {
        const struct result *result = &profile->results[i];
        if (result->refusal && !whole->results[i].refusal) {
            findings_add(&request->arena, findings, FINDING_WARNING,
                         "Over time, %s is left out: %s.", result_file_name(result),
                         result->refusal);
        }
    }
    struct view *view = arena_alloc(&request->arena, sizeof(*view));
    return profile && !view_build(view, profile, &request->view) && view->tree_count > 0 ? view
                                                                                         : NULL;
}

/* Returns false, after a message, if --hot has nothing to show. */
static bool add_samples(struct view *view, enum format format)
{
    const struct hot_options *options = &view->options->hot;
    const char *absence = hot_absence(view->profile);
    if (absence && options->is_alone) {
        SAY("--hot: ", absence);
        return false;
    }
    if (!absence && options->is_wanted)
        view->hot = hot_build(view);
    else if (!absence && format == FORMAT_TABLE)
        findings_add(view->profile->arena, &view->findings, FINDING_REMARK,
                     "This run has samples; --hot lists the functions that they fell in.");
    return true;
}

static int report(struct request *request, const char *const paths[], size_t count,
                  enum format format, FILE *stream)
{
    bool wants_series = request->merge.keep_intervals;
    request->merge.keep_intervals &= format != FORMAT_HTML;
    struct profile *profile = request_load(request, paths, count);
    if (!profile)
        return EXIT_FAILURE;
    if (wants_series && !series_is_in_some_result(profile)) {
        SAY(paths[0], ": ", request_needs_intervals(profile));
        return EXIT_FAILURE;
    }
    struct view view;
    int status = request_view(request, &view, profile);
    if (status != EXIT_SUCCESS)
        return status;
    if (format >= FORMAT_FOLDED && view.value_measure == MEASURE_ELAPSED) {
        SAY("elapsed times do not add up to their parent's, so stacks cannot hold them");
        return EXIT_USAGE;
    }
    const char *error = request->scaling ? scaling_build(&view, request->scaling) : NULL;
    if (error) {
        request_say_findings(&view.findings, FINDING_REMARK);
        SAY(error);
        return EXIT_FAILURE;
    }
    if (format == FORMAT_HTML && !request->scaling)
        view.series = view_over_time(request, profile, &view.findings);
    if (view.series)
        findings_about_trends(view.series, &view.findings);
    findings_about_results(profile, &view.findings);
    findings_about_values(profile, &view.findings);
    if (!view.options->hot.is_alone)
        findings_about_turns(profile, view.options, &view.findings);
    findings_about_small_functions(profile, &view.findings);
    findings_about_window(profile, &view.findings);
    if (!add_samples(&view, format))
        return EXIT_FAILURE;
    bool written = request_was_written(print_as(format, &view, request, stream));

    /* These formats have no place for what their reader has to know. */
    bool bare = format == FORMAT_CSV || format >= FORMAT_TRACE;
    if (bare && (profile->remark || profile->options.is_cut))
        SAY(view_title(profile));
    bool failed = request_say_findings(&view.findings, bare ? FINDING_WARNING : FINDING_ERROR);
    return written && !failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int report_print_run(const char *run_directory, const char *invocation, time_t since, FILE *stream)
{
    struct request request = {.merge = {.invocation = invocation, .show_progress = true},
                              .view = {.top = REGIONS_AFTER_A_RUN, .hot.is_wanted = true},
                              .since = since};
    int status = report(&request, &run_directory, 1, FORMAT_TABLE, stream);
    arena_release(&request.arena);
    return status;
}

static bool take_option(struct request *request, int option, char *const argv[],
                        enum format *format)
{
    int choice = 0;
    if (option == OPTION_BY) {
        choice = request_choose(request, "--by", optarg,
                                STRINGS("program", "thread", "process", "rank", "host", "run"));
        request->merge.by = (enum grouping)choice;
        request->by_is_set = true;
    } else if (option == OPTION_FORMAT) {
        choice =
            request_choose(request, "--format", optarg,
                           STRINGS("table", "csv", "json", "html", "trace", "folded", "pprof"));
        *format = (enum format)choice;
    } else if (option == OPTION_OVER) {
        choice = request_choose(request, "--over", optarg,
                                STRINGS(level_names[OVER_THREADS], level_names[OVER_RANKS]));
        request->merge.over = (enum level)choice;
        request->merge.over_is_set = true;
    } else if (option == OPTION_SCALING) {
        request->scaling = optarg;
    } else if (option == OPTION_SERIES) {
        request->merge.keep_intervals = true;
    } else if (option == OPTION_HOT || option == OPTION_LINES) {
        request->view.hot.is_alone = true;
        request->view.hot.shows_lines |= option == OPTION_LINES;
    } else if (option == OPTION_VALUE) {
        request->view.value = optarg;
    } else {
        return request_take_option(request, option, argv);
    }
    return choice >= 0;
}

/* `next` is the word after the option, or NULL. */
static bool take_period(double *seconds, const char *next)
{
    /* It would wait for a run of that name for ever. */
    if (!optarg && next && isdigit((unsigned char)*next) && !next[strspn(next, DIGITS ".s")] &&
        access(next, F_OK) != 0) {
        SAY("--watch takes its seconds after '=', as in --watch=", next);
        return false;
    }
    char *end = "";
    *seconds = optarg ? strtod(optarg, &end) : 1;
    if (*seconds >= SHORTEST_PERIOD && *seconds <= LONGEST_PERIOD &&
        (!*end || strcmp(end, "s") == 0))
        return true;
    SAY("--watch takes from 0.1 to 86400 seconds, as in --watch=5, not '", optarg, "'");
    return false;
}

static const char *find_conflict(const struct request *request, enum format format, bool watches)
{
    if (watches && (format != FORMAT_TABLE || request->scaling))
        return "--watch redraws the table of one run, and takes no other --format and no --scaling";
    if (watches && !isatty(STDOUT_FILENO))
        return "--watch redraws the table in a terminal, and standard output is none";
    if (request->scaling && request->merge.by != BY_PROGRAM && request->merge.by != BY_RUN)
        return "--scaling compares whole runs, and takes no --by";
    if (request->merge.keep_intervals && request->scaling)
        return "--scaling compares whole runs, and takes no --series";
    if (request->merge.keep_intervals && format >= FORMAT_FOLDED)
        return "--series takes the formats table, csv, json, html and trace";
    if (request->merge.flat && format == FORMAT_TRACE)
        return "a trace nests its regions, and takes no --flat";
    if (request->scaling && format >= FORMAT_TRACE)
        return "--scaling takes the formats table, csv, json and html";
    if (request->view.hot.is_alone && (watches || request->scaling))
        return "--hot takes neither --watch nor --scaling";
    if (request->view.hot.is_alone &&
        (request->merge.keep_intervals || request->merge.is_cut || format == FORMAT_TRACE))
        return "samples are summed over the whole run, so --hot takes no --series, --from, --to or "
               "trace";
    if (request->view.hot.is_alone && format >= FORMAT_FOLDED && request->view.value)
        return "stacks hold either samples or a --value, so drop one of --hot and --value";
    if (format == FORMAT_PPROF && isatty(STDOUT_FILENO))
        return "pprof's format is binary; send it to a file, as in 'regionstat report --format "
               "pprof > app.pb'";
    return NULL;
}

/* The page and stacks have samples unasked, and their filters stay those of regions. */
static void settle_hot_options(struct view_options *view, enum format format)
{
    struct hot_options *hot = &view->hot;
    bool is_of_whole = format == FORMAT_HTML || format >= FORMAT_FOLDED;
    hot->is_wanted = hot->is_alone || is_of_whole;
    hot->reads_lines = hot->shows_lines || format == FORMAT_HTML || format == FORMAT_PPROF;
    if (!hot->is_alone || is_of_whole)
        return;
    hot->leaves_out_others = true;
    hot->top = view->top;
    hot->min_percent = view->min_percent;
    view->top = 0;
    view->min_percent = 0;
}

static int watch(struct request *request, const char *const paths[], size_t count, double seconds)
{
    enum watch_ending ending = report_watch(request, paths, count, seconds);
    /* The last table is to stay, so it is printed where the shell goes on. */
    if (ending == WATCH_RUN_ENDED)
        return report(request, paths, count, FORMAT_TABLE, stdout);
    return ending == WATCH_QUIT ? EXIT_SUCCESS : EXIT_USAGE;
}

int command_report(int argc, char *argv[])
{
    static const struct option options[] = {
        {"by", required_argument, NULL, OPTION_BY},
        {"value", required_argument, NULL, OPTION_VALUE},
        {"scaling", required_argument, NULL, OPTION_SCALING},
        {"series", no_argument, NULL, OPTION_SERIES},
        {"watch", optional_argument, NULL, OPTION_WATCH},
        {"hot", no_argument, NULL, OPTION_HOT},
        {"lines", no_argument, NULL, OPTION_LINES},
        {"over", required_argument, NULL, OPTION_OVER},
        SHARED_OPTIONS,
        {0},
    };
    struct request request = {.merge.show_progress = true};
    enum format format = FORMAT_TABLE;
    double watch_seconds = 0;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(help, stdout) < 0;
        if (option == OPTION_WATCH ? !take_period(&watch_seconds, argv[optind])
                                   : !take_option(&request, option, argv, &format))
            return EXIT_USAGE;
    }
    const char *conflict = find_conflict(&request, format, watch_seconds > 0);
    if (conflict) {
        SAY(conflict);
        return EXIT_USAGE;
    }
    if (request.scaling)
        request.merge.by = BY_RUN;
    request.merge.keep_intervals |= format == FORMAT_TRACE;
    if (format == FORMAT_TRACE && !request.by_is_set)
        request.merge.by = BY_THREAD;
    if (format == FORMAT_TRACE && !request.view.sort)
        request.view.sort = "order";
    request.view.draws_series = request.merge.keep_intervals && format == FORMAT_TABLE;
    settle_hot_options(&request.view, format);
    request.merge.keep_member_values = format == FORMAT_HTML;
    const char *output = getenv("REGIONSTAT_OUTPUT");
    const char *fallback = output && *output ? output : "regionstat.out";
    const char *const *paths = optind < argc ? (const char *const *)argv + optind : &fallback;
    size_t count = optind < argc ? (size_t)(argc - optind) : 1;
    if (watch_seconds > 0)
        return watch(&request, paths, count, watch_seconds);
    return report(&request, paths, count, format, stdout);
}
