#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli/profile/findings.h"
#include "cli/profile/spell.h"
#include "events/event.h"
#include "store/value_names.h"

/* Running for this long, a program meets nearly any event that is worth asking for. */
#define BUSY_NS 1e7
/* Threads outside any region are pointed out from this share of the CPU time. */
#define NOTABLE_CPU_SHARE 0.1
/* Scaling and rounding may take a sound ratio this far past its bounds. */
#define RATIO_SLACK 0.001

/* What one measure looks like over all nodes. */
struct survey {
    size_t present;
    size_t absent;
    size_t scaled;
    size_t partial;
    size_t never_ran;
    size_t too_short; /* for a socket event */
    size_t undefined; /* a metric whose inputs are all there */
    size_t nonzero;
    size_t negative;
    size_t out_of_range;
    bool sums_threads;
    double lowest_coverage;
    double furthest; /* from 0.5, among ratios */
    const char *furthest_path;
};

static bool has_inputs(const struct profile *profile, const struct node *node,
                       const struct measure *metric)
{
    for (size_t i = 0; i < metric->input_count; i++) {
        if (isnan(node_total(profile, node, metric->inputs[i])))
            return false;
    }
    return true;
}

static void survey_node(const struct profile *profile, const struct node *node, size_t index,
                        struct survey *survey)
{
    const struct measure *measure = &profile->measures[index];
    struct value value = node_value(profile, node, (struct column_ref){.measure = index});
    double number = (double)value.number;
    survey->partial += value.partial;
    survey->too_short += isnan(number) && measure->of_socket && node->notes & NOTE_BIT(NOTE_SHORT);
    survey->never_ran += node_detail(node, index)->never_ran;
    if (isnan(number)) {
        survey->absent++;
        survey->undefined +=
            measure->formula && !value.partial && has_inputs(profile, node, measure);
        return;
    }
    survey->present++;
    survey->nonzero += number != 0;
    survey->negative += number < 0;
    survey->scaled +=
        value.scaled && (measure->kind != KIND_METRIC || !(node->notes & NOTE_BIT(NOTE_ESTIMATED)));
    survey->sums_threads |= node_counts(profile, node).threads > 1;
    if (value.scaled && node_coverage(profile, node, index) < survey->lowest_coverage)
        survey->lowest_coverage = node_coverage(profile, node, index);
    if (measure->is_ratio && fabs(number - 0.5) > 0.5 + RATIO_SLACK) {
        if (survey->out_of_range++ == 0 || fabs(number - 0.5) > fabs(survey->furthest - 0.5)) {
            survey->furthest = number;
            survey->furthest_path = node->path;
        }
    }
}

static struct survey survey_measure(const struct profile *profile, size_t index)
{
    struct survey survey = {.lowest_coverage = 1};
    for (size_t i = 0; i < profile->tree_count; i++) {
        for (const struct node *node = profile->trees[i]->root; node; node = node_next(node)) {
            if (node->rows > 0)
                survey_node(profile, node, index, &survey);
        }
    }
    return survey;
}

static double running_time(const struct profile *profile)
{
    size_t clock = measure_find(profile, "task-clock");
    if (clock == NO_MEASURE || !profile->measures[clock].has_values)
        clock = MEASURE_TIME;
    amount total = 0;
    for (size_t i = 0; i < profile->tree_count; i++)
        total += fmax(profile->trees[i]->root->sums[clock].total, 0);
    return (double)total;
}

bool findings_reads_zero(const struct profile *profile, size_t measure)
{
    if (!profile->measures[measure].hardware || running_time(profile) < BUSY_NS)
        return false;
    struct survey survey = survey_measure(profile, measure);
    return survey.present > 0 && survey.nonzero == 0;
}

/* Measures of which the same thing is to be said share one finding. */
struct remarks {
    struct arena *arena;
    struct remark {
        enum severity severity;
        const char *names;
        const char *text;
    } * items;
    size_t count;
};

static void remark(struct remarks *remarks, enum severity severity, const struct measure *measure,
                   const char *text)
{
    for (size_t i = 0; i < remarks->count; i++) {
        struct remark *old = &remarks->items[i];
        if (strcmp(old->text, text) == 0) {
            old->names = arena_printf(remarks->arena, "%s, %s", old->names, measure->name);
            return;
        }
    }
    *ARENA_PUSH(remarks->arena, remarks->items, remarks->count) =
        (struct remark){severity, measure->name, text};
}

static void explain_event(struct remarks *remarks, const struct measure *event,
                          const struct survey *survey, bool reads_zero)
{
    struct arena *arena = remarks->arena;
    bool lacks_values = survey->absent > 0 || survey->partial > 0;
    if (event->reason)
        remark(remarks, FINDING_REMARK, event,
               arena_printf(arena, "%s: %s",
                            survey->present == 0 ? "not counted"
                            : lacks_values       ? "not counted everywhere"
                                                 : "from the fallback",
                            event->reason));
    if (survey->never_ran > 0 && event->caveat && strstr(event->caveat, CAVEAT_SOME_CORE_TYPES))
        remark(remarks, FINDING_REMARK, event,
               "empty (-) in regions that ran on a kind of core that lacks it, or that were too "
               "short for it to get a counter");
    else if (survey->never_ran > 0)
        remark(remarks, FINDING_REMARK, event,
               "never given a counter in some regions, which were too short for the events to "
               "take turns; 'regionstat run --exact' counts them all");
    else if (!event->reason && survey->absent > survey->too_short)
        remark(remarks, FINDING_REMARK, event,
               survey->present == 0 && !event->of_socket ? "not counted, and no .ini says why"
                                                         : "empty (-) where no thread counted it");
    if (event->unit && survey->present > 0)
        remark(remarks, FINDING_REMARK, event, arena_printf(arena, "in %s", event->unit));
    if (survey->partial > 0)
        remark(remarks, FINDING_WARNING, event,
               "partial (>) where some of the threads or processes lack the count, and the sum "
               "is of the others");
    if (reads_zero)
        remark(remarks, FINDING_WARNING, event,
               "reads 0 for the whole of a busy run. This CPU, or its hypervisor, may not count "
               "it; 'regionstat explain' shows the encoding");
    if (survey->negative > 0)
        remark(remarks, FINDING_WARNING, event,
               "below 0 in places, where it is a difference of counts that do not fit together");
    if (event->conflicting)
        remark(remarks, FINDING_WARNING, event,
               "summed from results that counted it in different ways; see their .ini files");
}

static void explain_value(struct remarks *remarks, const struct measure *value,
                          const struct survey *survey, bool is_whole_run)
{
    if (same_word(value->name, VALUE_OTHERS))
        remark(remarks, FINDING_WARNING, value,
               arena_printf(remarks->arena,
                            "empty (-) or partial (?) where amounts were left out, as REGION_ADD "
                            "takes %d names in a process, of up to %d bytes",
                            MAX_VALUE_NAMES, MAX_VALUE_NAME));
    else if (survey->absent > 0 || survey->partial > 0)
        remark(remarks, FINDING_WARNING, value,
               "empty (-) where an amount is not known, as when it was NaN or infinite; partial "
               "(?) where the sum is of the other threads or processes");
    else if (survey->nonzero == 0 && is_whole_run)
        remark(remarks, FINDING_REMARK, value,
               "0 in every region. If REGION_ADD was to add to it, check the name");
    if (value->conflicting)
        remark(remarks, FINDING_WARNING, value,
               "summed from results that mean different things by it; see their .ini files");
}

static void explain_metric(struct remarks *remarks, const struct measure *metric,
                           const struct survey *survey)
{
    if (metric->per_mille && survey->absent > 0)
        remark(
            remarks, FINDING_REMARK, metric,
            "empty where some calls were not timed one by one: in an OpenMP worker's .wait, in a "
            "coroutine, or in a process that ran without --percentiles");
    else if (!metric->formula && survey->absent > 0)
        remark(remarks, FINDING_REMARK, metric,
               metric->conflicting
                   ? "empty where rows are summed, as the results define it in different ways"
                   : "empty where rows are summed, as no .ini gives a formula to recompute it");
    else if (survey->absent > survey->undefined)
        remark(remarks, FINDING_REMARK, metric,
               "empty where a count in the formula is missing or partial");
    if (survey->undefined > 0)
        remark(remarks, FINDING_REMARK, metric, "empty where the formula divides by 0");
    if (survey->out_of_range > 0)
        remark(remarks, FINDING_WARNING, metric,
               arena_printf(remarks->arena,
                            "outside 0 to 1 in %zu of %zu regions (%.4g in %s), so its events do "
                            "not count what '%s' takes them to, or too few were counted",
                            survey->out_of_range, survey->present, survey->furthest,
                            survey->furthest_path,
                            metric->formula_text ? metric->formula_text : ""));
}

static bool is_rate_of_one_thread(const struct profile *profile, const struct measure *metric)
{
    const char *slash = metric->formula ? strchr(metric->formula_text, '/') : NULL;
    for (size_t i = 0; slash && i < metric->input_count; i++) {
        if (metric->inputs[i] != MEASURE_TIME && profile->measures[metric->inputs[i]].nanoseconds)
            return false;
    }
    return slash && strcasestr(slash, profile->measures[MEASURE_TIME].name);
}

static void find_unmarked_work(const struct profile *profile, struct findings *findings)
{
    struct arena *arena = profile->arena;
    double threads = 0;
    double cpu_ns = 0;
    for (size_t i = 0; i < profile->tree_count; i++) {
        threads += profile->trees[i]->unmarked_threads;
        cpu_ns += profile->trees[i]->unmarked_cpu_ns;
    }
    double share = cpu_ns / running_time(profile);
    if (cpu_ns >= BUSY_NS && share >= NOTABLE_CPU_SHARE)
        findings_add(arena, findings, FINDING_REMARK,
                     "Outside any region, %s worked meanwhile for %s, %.0f%% of all CPU time. What "
                     "a thread pool "
                     "does for a region is not in that region's counts, unless --openmp covers it.",
                     spell_plural(arena, threads / (double)profile->repeats, "other thread",
                                  "other threads"),
                     spell_time(arena, cpu_ns / (double)profile->repeats), 100 * share);
}

/* Elapsed time has notes of its own, and a series says once what it lacks. */
static bool needs_explaining(const struct profile *profile, size_t index)
{
    const struct measure *measure = &profile->measures[index];
    return measure_is_known(measure) && index != MEASURE_ELAPSED &&
           !(measure->per_mille && merge_options_read_series(&profile->options));
}

void findings_about_values(const struct profile *profile, struct findings *findings)
{
    if (profile->tree_count == 0)
        return;
    struct arena *arena = profile->arena;
    struct remarks remarks = {.arena = arena};
    struct remarks scaled = {.arena = arena};
    double lowest_coverage = 1;
    for (size_t i = 0; i < profile->measure_count; i++) {
        const struct measure *measure = &profile->measures[i];
        if (!needs_explaining(profile, i))
            continue;
        struct survey survey = survey_measure(profile, i);
        if (measure->kind == KIND_METRIC)
            explain_metric(&remarks, measure, &survey);
        else if (measure->is_value)
            explain_value(&remarks, measure, &survey, !profile->options.is_cut);
        else
            explain_event(&remarks, measure, &survey,
                          survey.nonzero == 0 && findings_reads_zero(profile, i));
        if (survey.sums_threads && survey.present > 0 && is_rate_of_one_thread(profile, measure))
            remark(&remarks, FINDING_REMARK, measure,
                   "taken over summed time, so it is that of a mean thread; with elapsed_ns in "
                   "place of time_ns, a formula gives the rate of all threads together");
        if (survey.scaled > 0 && measure_rests_on_socket(profile, i)) {
            remark(&remarks, FINDING_REMARK, measure,
                   "scaled (~), as events took turns on the counters");
        } else if (survey.scaled > 0) {
            remark(&scaled, FINDING_REMARK, measure, "");
            lowest_coverage = MIN(lowest_coverage, survey.lowest_coverage);
        }
        if (measure->caveat && survey.present > 0)
            remark(&remarks, FINDING_REMARK, measure, measure->caveat);
    }
    findings_about_sockets(profile, findings);
    find_unmarked_work(profile, findings);
    if (profile->unseen_cpu_ns > 0)
        findings_add(
            arena, findings, FINDING_REMARK,
            "Threads that have no rows used %s of CPU time, which is in (thread) and in no region.",
            spell_time(arena, profile->unseen_cpu_ns / (double)profile->repeats));
    if (scaled.count > 0)
        findings_add(arena, findings, FINDING_REMARK,
                     "%s: scaled (~), as the events took turns on the counters, for as little as "
                     "%.3g%% of a region's running time; 'regionstat run --exact' scales nothing.",
                     scaled.items[0].names, 100 * MIN(lowest_coverage, 0.999));
    for (size_t i = 0; i < remarks.count; i++) {
        const struct remark *item = &remarks.items[i];
        findings_add(arena, findings, item->severity, "%s: %s%s", item->names, item->text,
                     strchr(".?", item->text[strlen(item->text) - 1]) ? "" : ".");
    }
}
