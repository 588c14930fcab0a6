#include "cli/commands/report_request.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/duration.h"
#include "base/say.h"
#include "base/spelling.h"
#include "cli/commands/commands.h"
#include "cli/profile/near_misses.h"
#include "cli/profile/series_lines.h"
#include "cli/profile/spell.h"
#include "recorder/refresh.h"

enum { LARGEST_COUNT = 1000000000 };

int request_choose(struct request *request, const char *option, const char *word,
                   const char *const choices[])
{
    const char *list = choices[0];
    for (int i = 0; choices[i]; i++) {
        if (same_word(word, choices[i]))
            return i;
        if (i > 0)
            list = arena_printf(&request->arena, "%s%s%s", list, choices[i + 1] ? ", " : " or ",
                                choices[i]);
    }
    SAY(option, " takes ", list, ", not '", word, "'");
    return -1;
}

static bool take_count(const char *option, size_t least, size_t *count)
{
    char *end;
    *count = strtoul(optarg, &end, 10);
    if (end != optarg && !*end && *count >= least && *count <= LARGEST_COUNT)
        return true;
    SAY(option, " takes a whole number", least ? " above 0" : "", ", not '", optarg, "'");
    return false;
}

static bool take_ranks(struct request *request)
{
    for (char *next = optarg; isdigit((unsigned char)*next); next++) {
        struct rank_range range = {.first = strtol(next, &next, 10)};
        range.last = *next == '-' && isdigit((unsigned char)next[1]) ? strtol(next + 1, &next, 10)
                                                                     : range.first;
        *ARENA_PUSH(&request->arena, request->merge.ranks, request->merge.rank_count) = range;
        if (range.last >= range.first && !*next)
            return true;
        if (range.last < range.first || *next != ',')
            break;
    }
    SAY("--rank takes numbers and ranges, such as 3 or 0,8-15, not '", optarg, "'");
    return false;
}

static bool take_time(struct merge_options *merge, const char *option, int64_t *ns)
{
    merge->is_cut = true;
    bool is_time = duration_parse(optarg, ns);
    if (!is_time)
        SAY(option, " takes a time after the run's start, such as 500ms, 2s or 10min, not '",
            optarg, "'");
    else if (merge->to_ns <= merge->from_ns && (merge->to_ns > 0 || ns == &merge->to_ns))
        SAY("--to must be later than ", merge->from_ns > 0 ? "--from" : "the run's start");
    else
        return true;
    return false;
}

bool request_take_option(struct request *request, int option, char *const argv[])
{
    struct view_options *view = &request->view;
    switch (option) {
    case OPTION_FLAT:
        return request->merge.flat = true;
    case OPTION_SELF:
        return view->self = true;
    case OPTION_REGION:
        *ARENA_PUSH(&request->arena, view->regions, view->region_count) = optarg;
        return true;
    case OPTION_PROGRAM:
        *ARENA_PUSH(&request->arena, view->programs, view->program_count) = optarg;
        return true;
    case OPTION_RANK:
        return take_ranks(request);
    case OPTION_HOST:
        *ARENA_PUSH(&request->arena, request->merge.hosts, request->merge.host_count) = optarg;
        return true;
    case OPTION_FROM:
        return take_time(&request->merge, "--from", &request->merge.from_ns);
    case OPTION_TO:
        return take_time(&request->merge, "--to", &request->merge.to_ns);
    case OPTION_SORT:
        view->sort = optarg;
        return true;
    case OPTION_COLUMNS:
        view->columns =
            arena_printf(&request->arena, "%s,%s", view->columns ? view->columns : "", optarg);
        return true;
    case OPTION_DEPTH:
        return take_count("--depth", 0, &view->depths) && ++view->depths;
    case OPTION_TOP:
        return take_count("--top", 1, &view->top);
    case OPTION_WIDTH:
        return take_count("--width", 1, &request->width);
    case OPTION_MIN:
        if (percent_parse(optarg, &view->min_percent))
            return true;
        SAY("--min takes a percentage, not '", optarg, "'");
        return false;
    case OPTION_COLOR: {
        int choice = request_choose(request, "--color", optarg, STRINGS("auto", "always", "never"));
        request->colour = (enum colour_choice)choice;
        return choice >= 0;
    }
    default:
        command_refuse_option(option, argv);
        return false;
    }
}

struct profile *request_merge(struct request *request, const char *const paths[], size_t count,
                              const char **error)
{
    struct file_set set = {.since = request->since};
    recorder_refresh(paths, count);
    for (size_t i = 0; i < count; i++) {
        *error = file_set_add(&request->arena, &set, paths[i], request->merge.by == BY_RUN);
        if (request->merge.invocation)
            file_set_add_repeats(&request->arena, &set, paths[i]);
        else if (*error)
            return NULL;
    }
    return profile_merge(&request->arena, &set, &request->merge);
}

const char *request_needs_intervals(const struct profile *profile)
{
    for (size_t i = 0; i < profile->result_count; i++) {
        const char *loss = series_loss(profile->arena, &profile->results[i]);
        if (loss)
            return loss;
    }
    return arena_printf(profile->arena,
                        "it has no intervals, which %s; the recorder keeps them with "
                        "'regionstat run --interval 100ms'",
                        profile->options.is_cut ? "--from and --to need" : "a series needs");
}

const char *request_lacks_intervals(const struct profile *profile)
{
    const struct merge_options *options = &profile->options;
    if (!merge_options_read_series(options) || profile->tree_count > 0 ||
        profile->result_count == 0)
        return NULL;
    if (!series_is_in_some_result(profile))
        return request_needs_intervals(profile);
    if (profile->recorded.end == 0 || profile->shown.end > 0)
        return NULL;
    return arena_printf(profile->arena,
                        "no interval lies mostly within --from and --to; the run lasted %s",
                        spell_time(profile->arena, profile->recorded.end));
}

struct profile *request_load(struct request *request, const char *const paths[], size_t count)
{
    const char *error = NULL;
    struct profile *profile = request_merge(request, paths, count, &error);
    if (!profile)
        SAY(error);
    if (!profile || profile->tree_count > 0)
        return profile;
    if ((error = request_lacks_intervals(profile))) {
        SAY(paths[0], ": ", error);
        return NULL;
    }
    struct findings findings = {0};
    findings_about_results(profile, &findings);
    request_say_findings(&findings, FINDING_REMARK);
    if (request->merge.rank_count > 0 || request->merge.host_count > 0)
        SAY(paths[0], ": no row is of the ranks or hosts that were asked for");
    else if (findings.count == 0 && !request->merge.invocation)
        SAY(paths[0],
            profile->result_count > 0 ? ": no result has any rows" : ": it holds no result");
    return NULL;
}

int request_view(const struct request *request, struct view *view, struct profile *profile)
{
    const char *mistake = view_build(view, profile, &request->view);
    if (!mistake && view->tree_count > 0)
        return EXIT_SUCCESS;
    SAY(mistake ? mistake : near_miss_of_filters(profile, &request->view));
    return mistake ? EXIT_USAGE : EXIT_FAILURE;
}

bool request_say_findings(const struct findings *findings, enum severity least)
{
    bool failed = false;
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].severity >= least)
            SAY(findings->items[i].text);
        failed |= findings->items[i].severity == FINDING_ERROR;
    }
    return failed;
}

bool request_was_written(int error)
{
    if (error)
        SAY("cannot write the report: ", text_of_errno(error));
    return !error;
}
