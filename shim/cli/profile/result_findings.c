#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc.h"
#include "cli/profile/findings.h"

enum { NAMED_AT_MOST = 8, RANGES_AT_MOST = 24, STAT_STATE = 3, STAT_START_TIME = 22 };

void findings_add(struct arena *arena, struct findings *findings, enum severity severity,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *ARENA_PUSH(arena, findings->items, findings->count) =
        (struct finding){severity, arena_vprintf(arena, format, arguments)};
    va_end(arguments);
}

static const char *file_of(const struct result *result)
{
    return result->files.csv ? result->files.csv : result->files.ini;
}

/* A process that began after the result did has only been given the same pid. */
static bool is_alive(const struct result *result)
{
    char stat[1024];
    proc_read((pid_t)result->pid, "stat", stat, sizeof(stat));
    const char *state = proc_stat_field(stat, STAT_STATE);
    if (!state || *state == 'Z')
        return false;
    double began = (double)(clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME)) / NS_PER_SECOND +
                   (double)proc_stat_number(stat, STAT_START_TIME) / (double)sysconf(_SC_CLK_TCK);
    return began < result->start + 2;
}

enum fate {
    RUNNING_WITH_CHECKPOINT,
    RUNNING_WITHOUT_ROWS,
    KILLED_WITH_CHECKPOINT,
    KILLED_WITHOUT_ROWS,
    ELSEWHERE_WITH_CHECKPOINT,
    ELSEWHERE_WITHOUT_ROWS,
    SIGNALLED,
    FAILED,
    WITHOUT_INI,
    PASSED_OVER,
    UNREMARKABLE
};

static const struct {
    enum severity severity;
    const char *text;
} fates[UNREMARKABLE] = {
    {FINDING_WARNING, "Still running, and shown as of the last checkpoint"},
    {FINDING_WARNING, "Still running, with no checkpoint yet, so not in the totals"},
    {FINDING_WARNING, "Killed, and shown as of the last checkpoint"},
    {FINDING_WARNING, "Killed before any checkpoint, leaving only an .ini, so not in the totals"},
    {FINDING_WARNING, "Still running or killed, and shown as of the last checkpoint"},
    {FINDING_WARNING, "Still running or killed, with only an .ini, so not in the totals"},
    {FINDING_WARNING, "Ended by a signal, and counted up to then"},
    {FINDING_REMARK, "Ended with a failure status"},
    {FINDING_REMARK, "Read without an .ini, which would give formulas, reasons and a row count"},
    {FINDING_REMARK, "Passed over, being a report and not a result"},
};

static bool is_unfinished(const struct result *result)
{
    return result->state == STATE_CHECKPOINT || (result->state == STATE_STARTED && !result->merged);
}

static bool was_signalled(const struct result *result)
{
    return result->ended && strncmp(result->ended, "signal", strlen("signal")) == 0;
}

static enum fate fate_of(const struct result *result, const char *this_host)
{
    if (result->refusal)
        return UNREMARKABLE;
    if (result->is_report)
        return PASSED_OVER;
    if (is_unfinished(result)) {
        enum fate fate = !text_equal(result->host, this_host) ? ELSEWHERE_WITH_CHECKPOINT
                         : is_alive(result)                   ? RUNNING_WITH_CHECKPOINT
                                                              : KILLED_WITH_CHECKPOINT;
        return result->merged ? fate : fate + 1;
    }
    if (was_signalled(result))
        return SIGNALLED;
    if (result->ended && strncmp(result->ended, "exit ", strlen("exit ")) == 0 &&
        strcmp(result->ended, "exit 0") != 0)
        return FAILED;
    return result->state == STATE_UNKNOWN && !result->files.named ? WITHOUT_INI : UNREMARKABLE;
}

static const char *result_name(struct arena *arena, const struct result *result)
{
    if (!result->program)
        return basename(file_of(result));
    const char *rank = result->rank >= 0 ? arena_printf(arena, "rank %ld, ", result->rank) : "";
    return arena_printf(arena, "%s (%spid %ld on %s%s%s)", result->program, rank, result->pid,
                        result->host ? result->host : "an unknown host", result->ended ? ", " : "",
                        result->ended ? result->ended : "");
}

static void find_fates(const struct profile *profile, struct findings *findings)
{
    struct arena *arena = profile->arena;
    char this_host[HOST_NAME_MAX + 1] = "";
    gethostname(this_host, sizeof(this_host) - 1);
    struct {
        size_t count;
        const char *names;
    } lists[UNREMARKABLE + 1] = {0};
    for (size_t i = 0; i < profile->result_count; i++) {
        const struct result *result = &profile->results[i];
        enum fate fate = fate_of(result, this_host);
        if (fate == UNREMARKABLE || lists[fate].count++ >= NAMED_AT_MOST)
            continue;
        const char *name = result_name(arena, result);
        lists[fate].names =
            lists[fate].names ? arena_printf(arena, "%s, %s", lists[fate].names, name) : name;
    }
    for (enum fate fate = 0; fate < UNREMARKABLE; fate++) {
        size_t count = lists[fate].count;
        if (count > 0)
            findings_add(arena, findings, fates[fate].severity, "%s: %s%s.", fates[fate].text,
                         lists[fate].names,
                         count > NAMED_AT_MOST
                             ? arena_printf(arena, " and %zu more", count - NAMED_AT_MOST)
                             : "");
    }
}

struct missing_ranks {
    long size;
    long count;
    size_t ranges;
    const char *list;
};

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

/* For the run whose results begin at *next, which is moved past them. They are in rank order. */
static struct missing_ranks find_missing_ranks(const struct profile *profile, size_t *next)
{
    struct missing_ranks missing = {.list = ""};
    const char *run = profile->results[*next].run;
    long expected = 0;
    bool whole_directory = false;
    for (; *next < profile->result_count && text_equal(profile->results[*next].run, run); ++*next) {
        const struct result *result = &profile->results[*next];
        if (result->rank < 0)
            continue;
        whole_directory |= !result->files.named;
        missing.size = MAX(missing.size, result->ranks);
        if (result->merged && result->rank >= expected) {
            add_range(profile->arena, &missing, expected, result->rank);
            expected = result->rank + 1;
        }
    }
    add_range(profile->arena, &missing, expected, missing.size);
    /* Whoever names single files has chosen the ranks. */
    return whole_directory ? missing : (struct missing_ranks){0};
}

/* Each rank of a launch may have a `regionstat run` of its own, so one rank speaks for all. */
const char *findings_shared_run(const struct profile *profile, const char *program)
{
    const struct result *before = NULL;
    for (size_t i = 0; i < profile->result_count; i++) {
        const struct result *result = &profile->results[i];
        if (!result->merged || !result->invocation || result->rank > 0 ||
            (program && !text_equal(program, result->program)))
            continue;
        if (before && result->run && text_equal(before->run, result->run) &&
            !text_equal(before->invocation, result->invocation))
            return result->run;
        before = result;
    }
    return NULL;
}

/* Keeps the largest of one figure of [exact], and where it was seen. */
struct worst {
    double share;
    const char *path;
};

static void keep_worst(struct worst *worst, const struct info *exact, const char *key,
                       const char *path_key)
{
    const char *text = info_text(exact, "exact", key);
    double share = text ? strtod(text, NULL) : -1;
    if (share > worst->share)
        *worst = (struct worst){share, info_text(exact, "exact", path_key)};
}

static const char *describe_worst(struct arena *arena, const char *what, struct worst worst)
{
    if (worst.share == 0)
        return arena_printf(arena, "%s were the same in each", what);
    return arena_printf(arena, "%s differed by at most %.3g%%%s%s", what, 100 * worst.share,
                        worst.path ? ", in " : "", worst.path ? worst.path : "");
}

static void find_exact_agreement(const struct profile *profile, struct findings *findings)
{
    struct arena *arena = profile->arena;
    long passes = 0;
    long unmatched = 0;
    const char *common_event = NULL;
    struct worst common = {-1, NULL};
    struct worst calls = {0, NULL};
    for (size_t i = 0; i < profile->result_count; i++) {
        const struct info *exact = &profile->results[i].exact;
        passes = MAX(passes, info_number(exact, "exact", "passes"));
        unmatched += MAX(info_number(exact, "exact", "unmatched_rows"), 0);
        common_event = common_event ? common_event : info_text(exact, "exact", "common_event");
        keep_worst(&common, exact, "common_difference", "common_difference_path");
        keep_worst(&calls, exact, "calls_difference", "calls_difference_path");
    }
    if (passes < 2)
        return;
    findings_add(
        arena, findings, unmatched ? FINDING_WARNING : FINDING_REMARK,
        "Counted in %ld passes of --exact; times are the first pass's. The %s; %s.%s", passes,
        describe_worst(arena, "calls", calls),
        common_event && common.share >= 0
            ? describe_worst(
                  arena,
                  arena_printf(arena, "in regions with 1%% or more of the %s, those", common_event),
                  common)
            : "no hardware event was common to them all",
        unmatched ? arena_printf(arena, " Rows that some pass lacked: %ld.", unmatched) : "");
}

static void find_omissions(const struct profile *profile, struct findings *findings)
{
    const char *told[NAMED_AT_MOST];
    size_t count = 0;
    for (size_t i = 0; i < profile->result_count && count < NAMED_AT_MOST; i++) {
        const char *omitted = profile->results[i].omitted;
        size_t same = 0;
        while (same < count && !text_equal(told[same], omitted))
            same++;
        if (omitted && same == count)
            findings_add(profile->arena, findings, FINDING_WARNING, "Not measured: %s.",
                         told[count++] = omitted);
    }
}

void findings_about_results(const struct profile *profile, struct findings *findings)
{
    struct arena *arena = profile->arena;
    size_t refused = 0;
    for (size_t i = 0; i < profile->result_count; i++) {
        const struct result *result = &profile->results[i];
        if (result->refusal && refused++ < RANGES_AT_MOST)
            findings_add(arena, findings, FINDING_ERROR, "%s is left out: %s.", file_of(result),
                         result->refusal);
    }
    if (refused > RANGES_AT_MOST)
        findings_add(arena, findings, FINDING_ERROR, "%zu more files are left out.",
                     refused - RANGES_AT_MOST);
    for (size_t next = 0; next < profile->result_count;) {
        const char *run = profile->results[next].run;
        struct missing_ranks missing = find_missing_ranks(profile, &next);
        if (missing.count > 0)
            findings_add(arena, findings, FINDING_WARNING,
                         "Missing from run %s, %ld of %ld ranks: %s.", run ? run : "",
                         missing.count, MAX(missing.size, missing.count), missing.list);
    }
    find_fates(profile, findings);
    find_omissions(profile, findings);
    const char *shared = findings_shared_run(profile, NULL);
    if (shared)
        findings_add(arena, findings, FINDING_WARNING,
                     "Run %s holds the results of more than one 'regionstat run', and they are all "
                     "summed; --name keeps them apart.",
                     shared);
    find_exact_agreement(profile, findings);
}

const char *findings_gap(const struct profile *profile, const char *program)
{
    struct arena *arena = profile->arena;
    for (size_t i = 0; i < profile->result_count; i++) {
        const struct result *result = &profile->results[i];
        if (result->is_report || (result->program && strcmp(result->program, program) != 0))
            continue;
        if (result->refusal)
            return arena_printf(arena, "%s was left out", file_of(result));
        if (is_unfinished(result))
            return arena_printf(arena, "%s left %s", result_name(arena, result),
                                result->merged ? "only a checkpoint" : "no rows");
        if (was_signalled(result))
            return arena_printf(arena, "%s did not run to its end", result_name(arena, result));
    }
    for (size_t next = 0; next < profile->result_count;) {
        struct missing_ranks missing = find_missing_ranks(profile, &next);
        if (missing.count > 0)
            return arena_printf(arena, "ranks are missing: %s", missing.list);
    }
    return NULL;
}
