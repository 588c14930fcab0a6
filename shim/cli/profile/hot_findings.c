#include "cli/profile/hot_findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "cli/profile/spell.h"
#include "results/side_file.h"

enum { FUNCTIONS_SUGGESTED = 5, LEAST_SAMPLES_SUGGESTED = 5, FEW_SAMPLES = 100 };
#define NOTABLE_SHARE 0.02
#define MUCH_UNNAMED 0.1

#define EACH_HOT_FUNCTION(view, hot, function)                                                     \
    for (const struct hot_tree *tree = (hot)->trees; tree < (hot)->trees + (view)->tree_count;     \
         tree++)                                                                                   \
        for (size_t region = 0; region < tree->region_count; region++)                             \
            for (struct hot_function * *(function) = tree->regions[region]->functions,             \
                                       **end = (function) + tree->regions[region]->function_count; \
                 (function) < end; (function)++)

/* Samples summed under one text. */
struct named_sum {
    const char *name;
    double period;
};

struct named_sums {
    struct name_index names;
    struct named_sum *items;
    size_t count;
};

static void add_under(struct arena *arena, struct named_sums *sums, const char *name,
                      const struct hot_function *function)
{
    if (name_index_add(&sums->names, arena, name, sums->count))
        *ARENA_PUSH(arena, sums->items, sums->count) = (struct named_sum){name, 0};
    sums->items[name_index_find(&sums->names, name)].period += function->sum.period;
}

static int compare_named_sums(const void *left_item, const void *right_item)
{
    const struct named_sum *left = left_item;
    const struct named_sum *right = right_item;
    return left->period != right->period ? (left->period < right->period ? 1 : -1)
                                         : strcmp(left->name, right->name);
}

static void sort_named_sums(struct named_sums *sums)
{
    if (sums->count > 1)
        qsort(sums->items, sums->count, sizeof(*sums->items), compare_named_sums);
}

static void find_stripped(const struct view *view, const struct hot *hot, struct findings *findings)
{
    struct arena *arena = view->profile->arena;
    struct named_sums objects = {0};
    EACH_HOT_FUNCTION (view, hot, function) {
        if ((*function)->kind == CODE_UNNAMED)
            add_under(arena, &objects, (*function)->object, *function);
    }
    sort_named_sums(&objects);
    if (objects.count > 0 && objects.items->period >= MUCH_UNNAMED * hot->sum.period)
        findings_add(arena, findings, FINDING_REMARK,
                     "%s is stripped, so its own functions go by their addresses. Install its "
                     "debug symbols and run again, for their names.",
                     basename(objects.items->name));
}

static void find_missing_lines(const struct view *view, const struct hot *hot,
                               struct findings *findings)
{
    double period = 0;
    EACH_HOT_FUNCTION (view, hot, function) {
        for (size_t i = 0; *(*function)->object && i < (*function)->line_count; i++)
            period += *(*function)->lines[i]->file ? 0 : (*function)->lines[i]->sum.period;
    }
    if (period > MUCH_UNNAMED * hot->sum.period)
        findings_add(view->profile->arena, findings, FINDING_REMARK,
                     "%.0f%% of the samples have no source line. Lines need -g or a debug file, "
                     "and libdw (of elfutils), on the host that runs the program.",
                     100 * period / hot->sum.period);
}

static void find_unsampled(const struct profile *profile, struct findings *findings)
{
    size_t count = 0;
    for (size_t i = 0; i < profile->process_count; i++) {
        const struct merged_process *process = &profile->processes[i];
        const struct sampling_info *sampling = process->result->sampling;
        count += !process->status || !(process->status->sides & 1U << SIDE_SAMPLES) || !sampling ||
                 sampling->reason;
    }
    if (count > 0)
        findings_add(profile->arena, findings, FINDING_WARNING,
                     "The samples lack %s of %zu, which the counts include.",
                     spell_plural(profile->arena, count, "process", "processes"),
                     profile->process_count);
}

void findings_about_samples(const struct view *view, const struct hot *hot,
                            struct findings *findings)
{
    struct arena *arena = view->profile->arena;
    find_unsampled(view->profile, findings);
    if (hot->by_kind[CODE_LOST].samples > 0)
        findings_add(
            arena, findings, FINDING_WARNING,
            "%s lost, as the recorder fell behind. Lower --rate, or leave it a CPU.",
            spell_plural(arena, hot->by_kind[CODE_LOST].samples, "sample was", "samples were"));
    if (hot->by_kind[CODE_THROTTLED].samples > 0)
        findings_add(arena, findings, FINDING_WARNING,
                     "About %s not taken, as the kernel throttled sampling. Keep --rate well below "
                     "kernel.perf_event_max_sample_rate, which the kernel lowers when its "
                     "interrupts are slow.",
                     spell_plural(arena, hot->by_kind[CODE_THROTTLED].samples, "sample was",
                                  "samples were"));
    if (hot->sum.samples < FEW_SAMPLES)
        findings_add(arena, findings, FINDING_REMARK,
                     "With %s, shares say little. Run for longer, or raise --rate.",
                     spell_plural(arena, hot->sum.samples, "sample", "samples"));
    if (hot->has_unplaced_kernel && hot_share(hot->by_kind[CODE_KERNEL], hot->sum) >= NOTABLE_SHARE)
        findings_add(
            arena, findings, FINDING_REMARK,
            "Kernel mode was not sampled, so its time has no region; a region's task-clock "
            "includes it. Sampling it takes kernel.perf_event_paranoid of 1 or less, or "
            "CAP_PERFMON.");
    find_stripped(view, hot, findings);
    if (view->options->hot.shows_lines)
        find_missing_lines(view, hot, findings);
}

/* A name with templates or operators is no pattern for itself, but its symbol is. */
static const char *pattern_for(const struct hot_function *function)
{
    static const char plain[] = WORD_CHARACTERS ":.";
    const char *pattern =
        function->name[strspn(function->name, plain)] ? function->symbol : function->name;
    return *pattern && !pattern[strspn(pattern, plain)] ? pattern : NULL;
}

const char *hot_function_option(const struct view *view)
{
    struct arena *arena = view->profile->arena;
    struct named_sums patterns = {0};
    EACH_HOT_FUNCTION (view, view->hot, function) {
        const struct node *node = (*function)->region->node;
        const char *pattern = (*function)->kind == CODE_FUNCTION ? pattern_for(*function) : NULL;
        if (pattern && !(node && strcmp(node->region, (*function)->name) == 0))
            add_under(arena, &patterns, pattern, *function);
    }
    sort_named_sums(&patterns);
    const struct hot_sum all = view->hot->sum;
    double least = all.period * fmax(NOTABLE_SHARE, LEAST_SAMPLES_SUGGESTED / all.samples);
    const char *list = NULL;
    for (size_t i = 0;
         i < patterns.count && i < FUNCTIONS_SUGGESTED && patterns.items[i].period >= least; i++)
        list = list ? arena_join(arena, STRINGS(list, ",", patterns.items[i].name))
                    : patterns.items[i].name;
    return list ? arena_join(arena, STRINGS("-f ", list)) : NULL;
}
