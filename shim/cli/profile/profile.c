#include "cli/profile/profile.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "cli/profile/launches.h"
#include "cli/profile/merge.h"
#include "cli/profile/progress_bar.h"
#include "cli/profile/timeline.h"

/* A heat map has time_ns, and as many events as fit into this number of values. */
enum { MEMBER_VALUE_BUDGET = 3000000 };

bool merge_options_select(const struct merge_options *options, long rank, const char *host)
{
    bool has_rank = options->rank_count == 0;
    for (size_t i = 0; i < options->rank_count; i++)
        has_rank |= rank >= options->ranks[i].first && rank <= options->ranks[i].last;
    bool has_host = options->host_count == 0;
    for (size_t i = 0; host && i < options->host_count; i++)
        has_host |= fnmatch(options->hosts[i], host, FNM_CASEFOLD) == 0;
    return has_rank && has_host;
}

static bool is_readable(const struct result *result)
{
    return result->files.csv && !result->refusal && !result->is_report;
}

/* False if a file turned out to be faulty after some of its rows had been added. */
static bool merge_files(struct merge *merge, struct progress_bar *progress)
{
    struct profile *profile = merge->profile;
    merge_start_over(merge);
    bool clean = true;
    for (size_t i = 0; i < profile->result_count; i++) {
        if (!is_readable(&profile->results[i]))
            continue;
        progress_bar_update(progress, "merging", i, profile->result_count);
        clean &= merge_result(merge, &profile->results[i]);
    }
    return clean;
}

/* The number of trials, if each is a repeat of the same run. */
static size_t count_repeats(const struct profile *profile)
{
    if (profile->options.by != BY_PROGRAM && profile->options.by != BY_RANK &&
        profile->options.by != BY_HOST)
        return 1;
    const char *repeated = NULL;
    size_t repeats = 0;
    for (size_t first = 0, end = 0; first < profile->result_count; first = end) {
        const char *repeat_of = NULL;
        bool has_rows = false;
        for (; end < profile->result_count &&
               text_equal(profile->results[end].trial, profile->results[first].trial);
             end++) {
            repeat_of = repeat_of ? repeat_of : profile->results[end].repeat_of;
            has_rows |= is_readable(&profile->results[end]);
        }
        if (!has_rows || !profile->results[first].trial)
            continue;
        if (!repeat_of || (repeated && strcmp(repeated, repeat_of) != 0))
            return 1;
        repeated = repeat_of;
        repeats++;
    }
    return MAX(repeats, 1);
}

static void choose_level(struct merge_options *options, bool several_ranks)
{
    if (!options->over_is_set)
        options->over =
            several_ranks && grouping_joins_ranks(options->by) ? OVER_RANKS : OVER_THREADS;
}

/* Members' values are kept as rows come, so their level goes by the .ini files. */
static void plan_member_values(struct profile *profile, struct member_context *context)
{
    size_t rows = 1;
    bool several_ranks = false;
    long first_rank = -1;
    for (size_t i = 0; i < profile->result_count; i++) {
        rows += (size_t)MAX(profile->results[i].rows, 0);
        EACH_PROCESS_OF (&profile->results[i], process) {
            first_rank = first_rank < 0 ? process->rank : first_rank;
            several_ranks |= process->rank >= 0 && process->rank != first_rank;
        }
    }
    choose_level(&profile->options, several_ranks);
    context->kept_measures = MAX(MEMBER_VALUE_BUDGET / rows, 1);
}

static bool has_several_ranks(const struct profile *profile)
{
    long first_rank = -1;
    for (size_t i = 0; i < profile->process_count; i++) {
        long rank = profile->processes[i].rank;
        first_rank = first_rank < 0 ? rank : first_rank;
        if (rank >= 0 && rank != first_rank)
            return true;
    }
    return false;
}

/* Negative rows are summed as they are: leaving them out, or taking them as 0, would add a bias. */
static void finish_node(struct merge *merge, struct node *node)
{
    struct profile *profile = merge->profile;
    if (node->sum_count < profile->measure_count)
        node_widen(profile->arena, node, profile->measure_count);
    node_end_members(&merge->members, node);
    node->notes &= ~NOTE_BIT(NOTE_NEGATIVE);
    for (size_t i = 0; i < profile->measure_count; i++) {
        const struct sum *sum = &node->sums[i];
        profile->measures[i].has_values |= !isnan(sum->total);
        if (profile->measures[i].kind == KIND_EVENT && !profile->measures[i].is_value &&
            (sum->total < 0 || sum->self < 0))
            node->notes |= NOTE_BIT(NOTE_NEGATIVE);
    }
    double time =
        (double)(node->sums[MEASURE_TIME].total + node_detail(node, MEASURE_TIME)->total_excess);
    double overhead = NODE_CALL_COLUMN(node, COLUMN_OVERHEAD_NS);
    if (time > 0 && 2 * overhead > time)
        node->notes |= NOTE_BIT(NOTE_OVERHEAD);
    else if (!isnan(overhead))
        node->notes &= ~NOTE_BIT(NOTE_OVERHEAD);
}

static void add_results(struct profile *profile, const struct file_set *set,
                        struct progress_bar *progress)
{
    struct arena scratch = {0};
    for (size_t i = 0; i < set->count; i++) {
        progress_bar_update(progress, "listing", i, set->count);
        results_add(profile, &scratch, &set->files[i]);
        arena_rewind(&scratch, (struct arena_mark){0});
    }
    arena_release(&scratch);
    results_sort(profile);
}

/* `earlier` is NULL, or a profile of these results and others that it left out. */
static struct profile *merge_set(struct arena *arena, const struct file_set *set,
                                 const struct merge_options *options, const struct profile *earlier)
{
    struct profile *profile = arena_alloc(arena, sizeof(*profile));
    *profile = (struct profile){
        .arena = arena, .options = *options, .remark = set->remark, .is_newest = set->is_newest};
    if (earlier) {
        profile->trial_starts = earlier->trial_starts;
        profile->trial_start_count = earlier->trial_start_count;
    }
    struct progress_bar progress = progress_bar_start(options->show_progress);
    measures_add_built_in(profile);
    add_results(profile, set, &progress);
    if (options->keep_intervals)
        timelines_make(profile);
    struct merge merge = {.profile = profile};
    if (options->keep_member_values)
        plan_member_values(profile, &merge.members);

    /* Rows go straight into the sums, so a file that is cut short means starting over. */
    do
        profile->repeats = count_repeats(profile);
    while (!merge_files(&merge, &progress) || profile->repeats != count_repeats(profile));

    members_add_held(&merge.members);
    progress_bar_end(&progress);
    if (!options->keep_member_values)
        choose_level(&profile->options, has_several_ranks(profile));
    for (size_t i = 0; i < profile->tree_count; i++) {
        for (struct node *node = profile->trees[i]->root; node; node = node_next(node)) {
            finish_node(&merge, node);
            for (struct interval_node *part = node_intervals(node); part; part = part->next)
                finish_node(&merge, &part->node);
        }
    }
    merge_release(&merge);
    launches_trace(profile);
    measures_parse_formulas(profile);
    return profile;
}

struct profile *profile_merge(struct arena *arena, const struct file_set *set,
                              const struct merge_options *options)
{
    return merge_set(arena, set, options, NULL);
}

static bool can_be_read_again(const char *path)
{
    struct stat status;
    return !path || (stat(path, &status) == 0 && S_ISREG(status.st_mode));
}

struct profile *profile_merge_again(const struct profile *profile,
                                    const struct merge_options *options)
{
    struct file_set set = {0};
    for (size_t i = 0; i < profile->result_count; i++) {
        const struct result_files *files = &profile->results[i].files;
        if (!can_be_read_again(files->csv) || !can_be_read_again(files->ini))
            return NULL;
        *ARENA_PUSH(profile->arena, set.files, set.count) = *files;
    }
    return merge_set(profile->arena, &set, options, profile);
}
