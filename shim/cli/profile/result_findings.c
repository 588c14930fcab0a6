#include <sys/param.h>

#include "cli/profile/completeness.h"
#include "cli/profile/findings.h"
#include "cli/profile/launches.h"
#include "cli/read/file_names.h"

enum { NAMED_AT_MOST = 8, REFUSALS_AT_MOST = 24 };

static const struct {
    enum severity severity;
    const char *text;
} fates[FATE_COUNT] = {
    [FATE_RUNNING] = {FINDING_WARNING, "Still running, and counted so far"},
    [FATE_RUNNING_WITHOUT_ROWS] = {FINDING_WARNING,
                                   "Still running, with no rows yet, so not in the totals"},
    [FATE_KILLED] = {FINDING_WARNING, "Killed, and shown as of the last checkpoint"},
    [FATE_KILLED_WITHOUT_ROWS] =
        {FINDING_WARNING,
         "Killed with no recorder (as with recorder = no, version 0.1, Valgrind or a "
         "low ulimit -f), so not in the totals"},
    [FATE_ELSEWHERE] = {FINDING_WARNING,
                        "Still running or killed, and shown as of the last checkpoint"},
    [FATE_ELSEWHERE_WITHOUT_ROWS] =
        {FINDING_WARNING, "Still running or killed, with only an .ini, so not in the totals"},
    [FATE_DID_NOT_FIT] = {FINDING_WARNING, "Missing from the totals, as the disk was full (look "
                                           "for regionstat-UID in the $TMPDIR of its host)"},
    [FATE_SIGNALLED] = {FINDING_WARNING, "Ended by a signal, and counted up to then"},
    [FATE_ENDED_UNSEEN] = {FINDING_WARNING, "Killed or left by a raw exit, with a status that the "
                                            "kernel did not give, and counted up to then"},
    [FATE_FAILED] = {FINDING_REMARK, "Ended with a failure status"},
    [FATE_LEFT_BY_EXEC] = {FINDING_REMARK,
                           "Went on as a program that was not measured (it is static, set-user-id "
                           "or regionstat, lost LD_PRELOAD, or is left out by 'programs')"},
    [FATE_WITHOUT_INI] =
        {FINDING_REMARK,
         "Read without an .ini, which would give formulas, reasons and a row count"},
    [FATE_PASSED_OVER] = {FINDING_REMARK, "Passed over, being a report and not a result"},
};

struct process_list {
    size_t count;
    const char *names;
};

static void find_fates(const struct profile *profile, struct findings *findings)
{
    struct arena *arena = profile->arena;
    struct process_list lists[FATE_COUNT] = {0};
    for (size_t i = 0; i < profile->result_count; i++) {
        const struct result *result = &profile->results[i];
        EACH_PROCESS_OF (result, process) {
            enum fate fate = process_fate(result, process);
            struct process_list *list = &lists[fate];
            if (!fates[fate].text || list->count++ >= NAMED_AT_MOST)
                continue;
            const char *name = result_process_name(arena, result, process);
            list->names = list->names ? arena_printf(arena, "%s, %s", list->names, name) : name;
        }
    }
    for (enum fate fate = 0; fate < FATE_COUNT; fate++) {
        size_t count = lists[fate].count;
        if (count > 0)
            findings_add(arena, findings, fates[fate].severity, "%s: %s%s.", fates[fate].text,
                         lists[fate].names,
                         count > NAMED_AT_MOST
                             ? arena_printf(arena, " and %zu more", count - NAMED_AT_MOST)
                             : "");
    }
}

static void find_unusual_sources(const struct profile *profile, struct findings *findings)
{
    struct arena *arena = profile->arena;
    size_t unlisted = 0;
    size_t stand_ins = 0;
    const char *stand_in = NULL;
    for (size_t i = 0; i < profile->result_count; i++) {
        const struct result *result = &profile->results[i];
        unlisted += result->merged ? result->unlisted_count : 0;
        stand_ins += result->files.in_stand_in;
        stand_in = result->files.in_stand_in ? result->files.ini : stand_in;
    }
    if (unlisted > 0)
        findings_add(arena, findings, FINDING_REMARK,
                     "Counted, though the .ini does not yet say how they ended: %zu process%s.",
                     unlisted, unlisted == 1 ? "" : "es");
    if (stand_in)
        findings_add(arena, findings, FINDING_REMARK,
                     "Included from %s, as the run's directory could not be written: %zu result%s.",
                     file_name_parent(arena, stand_in), stand_ins, stand_ins == 1 ? "" : "s");
}

/* Keeps the largest of one figure of [exact], and where it was seen. */
struct worst {
    double share;
    const char *path;
};

static void keep_worst(struct worst *worst, double share, const char *path)
{
    if (share > worst->share)
        *worst = (struct worst){share, path};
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
        const struct exact_info *exact = profile->results[i].exact;
        if (!exact)
            continue;
        passes = MAX(passes, exact->passes);
        unmatched += MAX(exact->unmatched_rows, 0);
        common_event = common_event ? common_event : exact->common_event;
        keep_worst(&common, exact->common_difference, exact->common_difference_path);
        keep_worst(&calls, exact->calls_difference, exact->calls_difference_path);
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
        if (result->refusal && refused++ < REFUSALS_AT_MOST)
            findings_add(arena, findings, FINDING_ERROR, "%s is left out: %s.",
                         result_file_name(result), result->refusal);
    }
    if (refused > REFUSALS_AT_MOST)
        findings_add(arena, findings, FINDING_ERROR, "%zu more files are left out.",
                     refused - REFUSALS_AT_MOST);
    for (size_t next = 0; next < profile->result_count;) {
        const char *run = profile->results[next].run;
        struct missing_ranks missing = completeness_missing_ranks(profile, &next);
        if (missing.count > 0)
            findings_add(arena, findings, FINDING_WARNING,
                         "Missing from run %s, %ld of %ld ranks: %s.", run ? run : "",
                         missing.count, MAX(missing.size, missing.count), missing.list);
    }
    find_fates(profile, findings);
    find_unusual_sources(profile, findings);
    find_omissions(profile, findings);
    const struct mixed_launch mixed = launches_find_mixed(profile, NULL);
    if (mixed.result && mixed.process->invocation)
        findings_add(arena, findings, FINDING_WARNING,
                     "Run %s holds the results of more than one 'regionstat run', and they are all "
                     "summed; a name for each keeps them apart.",
                     mixed.result->repeat_of ? mixed.result->repeat_of : mixed.result->run);
    else if (mixed.result)
        findings_add(arena, findings, FINDING_REMARK,
                     "Run %s holds more than one launch of %s, and they are all summed.",
                     mixed.result->run, mixed.process->program);
    find_exact_agreement(profile, findings);
}
