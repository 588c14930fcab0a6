/* regionstat diff */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/say.h"
#include "base/spelling.h"
#include "cli/commands/commands.h"
#include "cli/commands/report_request.h"
#include "cli/profile/gate.h"
#include "cli/profile/series_findings.h"
#include "cli/profile/spell.h"
#include "cli/profile/turns.h"
#include "cli/render/diff.h"
#include "cli/render/formats.h"

enum { OPTION_FAIL_ABOVE = FIRST_OWN_OPTION, OPTION_FAIL_BELOW };

static const char help[] =
    "usage: regionstat diff [OPTION...] OLD NEW\n"
    "\n"
    "Compares two runs by program and call path. Each is a run's directory, an output directory\n"
    "(its newest run), DIR/RUN of 'run --repeat', a result, or a CSV from 'regionstat report'.\n"
    "\n"
    "      --fail-above NAME[@PATH]=PERCENT\n"
    "                        fail if NAME rose by more than PERCENT in PATH (default: /)\n"
    "      --fail-below NAME[@PATH]=PERCENT\n"
    "                        fail if it fell by more than PERCENT\n"
    "      --format FORMAT   table (default) or csv\n" SHARED_HELP "\n"
    "'--sort change' puts the largest changes of elapsed time first.\n"
    "\n"
    "Exits with 1 past a limit, and with 2 if a gated value is missing, partial or from a\n"
    "different source, if a side is not one launch (or its repeats) that ended well, if a file\n"
    "cannot be read, or for a mistake in the command.\n"
    "\n"
    "Examples:\n"
    "  regionstat diff regionstat.out/before regionstat.out/after\n"
    "  regionstat diff --fail-above instructions=2 baseline.csv regionstat.out\n"
    "  regionstat diff --fail-above elapsed@/solve=10 --fail-below ipc=5 old.out new.out\n";

struct diff {
    struct request request;
    struct gate *gates;
    size_t gate_count;
    bool as_csv;
};

static bool take_option(struct diff *diff, int option, char *const argv[])
{
    struct arena *arena = &diff->request.arena;
    if (option == OPTION_FORMAT) {
        int choice = request_choose(&diff->request, "--format", optarg, STRINGS("table", "csv"));
        diff->as_csv = choice == 1;
        return choice >= 0;
    }
    if (option != OPTION_FAIL_ABOVE && option != OPTION_FAIL_BELOW)
        return request_take_option(&diff->request, option, argv);
    if (gate_parse(arena, ARENA_PUSH(arena, diff->gates, diff->gate_count), optarg,
                   option == OPTION_FAIL_ABOVE))
        return true;
    SAY("a gate is NAME=PERCENT or NAME@PATH=PERCENT, as in instructions=2, not '", optarg, "'");
    return false;
}

static bool holds(const struct findings *findings, const char *text)
{
    for (size_t i = 0; i < findings->count; i++) {
        if (text_equal(findings->items[i].text, text))
            return true;
    }
    return false;
}

static size_t count_trials(const struct profile *profile)
{
    size_t count = 0;
    for (size_t i = 0; i < profile->result_count; i++) {
        const char *trial = profile->results[i].trial;
        count += trial && (i == 0 || !text_equal(trial, profile->results[i - 1].trial));
    }
    return count;
}

/* A program's means are over the repeats in which it has rows. */
static void find_absent_repeats(const struct comparison *comparison, const struct view *view,
                                enum side side, struct findings *findings)
{
    const struct profile *profile = comparison->sides[side];
    size_t trials = count_trials(profile);
    const struct pairing *first = NULL;
    size_t programs = 0;
    for (size_t i = 0; i < view->tree_count; i++) {
        const struct pairing *pairing = pairing_of(view->trees[i].tree);
        if (pairing->programs[side] && pairing->trial_counts[side] < trials && programs++ == 0)
            first = pairing;
    }
    if (!first)
        return;
    struct arena *arena = profile->arena;
    findings_add(arena, findings, FINDING_WARNING,
                 "%s has no rows%s in %zu of the %zu repeats, which its means leave out.%s",
                 first->programs[side], profile->options.is_cut ? " in the window" : "",
                 trials - first->trial_counts[side], trials,
                 programs > 1 ? arena_printf(arena, " %s repeats too.",
                                             spell_plural(arena, programs - 1, "more program lacks",
                                                          "more programs lack"))
                              : "");
}

/* What is true of one side only is said to be so. */
static struct findings findings_of_sides(const struct comparison *comparison,
                                         const struct view *view)
{
    struct arena *arena = comparison->united.arena;
    const struct profile *const *profiles = comparison->sides;
    struct findings own[SIDES] = {0};
    struct findings all = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        findings_about_results(profiles[side], &own[side]);
        findings_about_values(profiles[side], &own[side]);
        findings_about_turns(profiles[side], view->options, &own[side]);
        find_absent_repeats(comparison, view, side, &own[side]);
        findings_about_window(profiles[side], &own[side]);
    }
    for (enum side side = OLD; side < SIDES; side++) {
        for (size_t i = 0; i < own[side].count; i++) {
            const struct finding *finding = &own[side].items[i];
            if (!holds(&own[!side], finding->text))
                findings_add(arena, &all, finding->severity, "(%s) %s", side_names[side],
                             finding->text);
            else if (side == OLD)
                findings_add(arena, &all, finding->severity, "%s", finding->text);
        }
    }
    if (profiles[OLD]->options.is_cut)
        findings_add(arena, &all, FINDING_REMARK,
                     "The runs are cut at the same time, not after the same work: read each sum "
                     "beside its calls.");
    return all;
}

/* Returns 0 or an errno. */
static int print(const struct diff *diff, const struct comparison *comparison,
                 const struct view *view, const struct findings *findings)
{
    if (diff->as_csv) {
        char buffer[OUTPUT_BUFFER];
        struct text out = text_to_file(buffer, sizeof(buffer), STDOUT_FILENO);
        comparison_print_csv(comparison, view, &out);
        return text_flush(&out);
    }
    const struct terminal terminal =
        terminal_for(stdout, diff->request.width, diff->request.colour);
    comparison_print_table(comparison, view, &terminal);
    print_findings(findings, &terminal);
    return terminal_flush(&terminal);
}

static int compare(struct diff *diff, const char *const paths[SIDES])
{
    struct request *request = &diff->request;
    struct profile *profiles[SIDES];
    for (enum side side = OLD; side < SIDES; side++) {
        profiles[side] = request_load(request, &paths[side], 1);
        if (!profiles[side])
            return GATE_UNDECIDED;
    }
    bool by_change = request->view.sort && same_word(request->view.sort, "change");
    if (by_change)
        request->view.sort = NULL;
    struct comparison *comparison = arena_alloc(&request->arena, sizeof(*comparison));
    comparison_build(comparison, profiles[OLD], profiles[NEW], by_change);
    request->view.weigh = comparison_weigh;
    request->view.weigh_context = comparison;
    struct view view;
    if (request_view(request, &view, &comparison->united) != EXIT_SUCCESS)
        return GATE_UNDECIDED;

    struct findings findings = findings_of_sides(comparison, &view);
    const struct moved_constructs *moves = &comparison->moves;
    if (moves->count > 0)
        findings_add(&request->arena, &findings, FINDING_REMARK,
                     "%zu of the OpenMP constructs had another name in the old run, and %s matched "
                     "by order: %s was %s.",
                     moves->count, moves->count == 1 ? "is" : "are", moves->last[NEW],
                     moves->last[OLD]);
    bool written = request_was_written(print(diff, comparison, &view, &findings));
    bool unread = request_say_findings(&findings, diff->as_csv ? FINDING_WARNING : FINDING_ERROR);
    enum gate_outcome worst = written && !unread ? GATE_PASSED : GATE_UNDECIDED;
    struct findings outcomes = {0};
    for (size_t i = 0; i < diff->gate_count; i++) {
        enum gate_outcome outcome =
            gate_test(&diff->gates[i], comparison, &request->view, &outcomes);
        worst = MAX(worst, outcome);
    }
    request_say_findings(&outcomes, FINDING_REMARK);
    return (int)worst;
}

int command_diff(int argc, char *argv[])
{
    static const struct option options[] = {
        {"fail-above", required_argument, NULL, OPTION_FAIL_ABOVE},
        {"fail-below", required_argument, NULL, OPTION_FAIL_BELOW},
        SHARED_OPTIONS,
        {0},
    };
    struct diff diff = {.request = {.merge = {.by = BY_TRIAL, .show_progress = true}}};
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(help, stdout) < 0;
        if (!take_option(&diff, option, argv))
            return EXIT_USAGE;
    }
    if (argc - optind != SIDES) {
        SAY("diff takes two runs, OLD and NEW; see 'regionstat diff --help'");
        return EXIT_USAGE;
    }
    return compare(&diff, (const char *const *)argv + optind);
}
