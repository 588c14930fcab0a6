#include "cli/profile/titles.h"

#include "cli/profile/spell.h"
#include "results/format.h"

enum { NAMED_RUNS_AT_MOST = 3 };

const char *view_owner_title(const struct profile *profile, const struct merged_process *process)
{
    struct arena *arena = profile->arena;
    enum grouping by = profile->options.by;
    const char *title = process->program;
    if (by == BY_PROGRAM)
        return title;
    if (by == BY_HOST)
        return arena_printf(arena, "%s on %s", title, process->host);
    if (by == BY_RUN || by == BY_TRIAL) {
        title = arena_printf(arena, "%s, run %s", title, process->run);
        for (size_t i = 0; i < process->label_count; i++)
            title = arena_printf(arena, "%s, %s=%s", title,
                                 process->labels[i].column + strlen(RESULT_LABEL_PREFIX),
                                 process->labels[i].value);
        return title;
    }
    if (process->rank >= 0)
        title = arena_printf(arena, "%s, rank %ld", title, process->rank);
    if (by != BY_RANK)
        title = arena_printf(arena, "%s, pid %ld on %s", title, process->pid, process->host);
    return title;
}

const char *view_thread_title(const struct profile *profile, const struct call_tree *tree)
{
    if (tree->root->notes & NOTE_BIT(NOTE_FOLDED))
        return arena_printf(profile->arena, "%s (%s)",
                            spell_plural(profile->arena, node_counts(profile, tree->root).threads,
                                         "folded thread", "folded threads"),
                            tree->thread);
    if (tree->root->notes & NOTE_BIT(NOTE_UNSEEN))
        return "unseen threads";
    return arena_printf(profile->arena, "thread %ld (%s)", tree->thread_index, tree->thread);
}

const char *view_tree_title(const struct profile *profile, const struct call_tree *tree)
{
    const char *owner = view_owner_title(profile, &tree->process);
    if (profile->options.by != BY_THREAD)
        return owner;
    return arena_printf(profile->arena, "%s, %s", owner, view_thread_title(profile, tree));
}

static const char *runs_title(const struct profile *profile)
{
    struct arena *arena = profile->arena;
    const char *names = "";
    size_t runs = 0;
    const char *repeated = NULL;
    for (size_t i = 0; !repeated && i < profile->result_count; i++)
        repeated = profile->results[i].repeat_of;
    if (repeated && profile->repeats > 1)
        return arena_printf(arena, "run %s, mean of %zu repeats", repeated, profile->repeats);
    if (repeated && profile->options.by == BY_TRIAL &&
        !text_equal(profile->results[0].trial, profile->results[profile->result_count - 1].trial))
        return arena_printf(arena, "the repeats of run %s", repeated);
    const char *last = NULL;
    for (size_t i = 0; i < profile->process_count + profile->result_count; i++) {
        const char *run = i < profile->process_count ? profile->processes[i].run : NULL;
        if (profile->process_count == 0)
            run = profile->results[i].run;
        if (!run || !*run || text_equal(run, last))
            continue;
        last = run;
        if (runs++ < NAMED_RUNS_AT_MOST)
            names = arena_printf(arena, "%s%s%s", names, *names ? ", " : "", run);
    }
    if (runs > NAMED_RUNS_AT_MOST)
        return arena_printf(arena, "%zu runs: %s, ...", runs, names);
    return runs == 0 ? "results" : arena_printf(arena, "run%s %s", runs > 1 ? "s" : "", names);
}

const char *view_title(const struct profile *profile)
{
    const char *runs = runs_title(profile);
    if (profile->saved_part.processes)
        runs = arena_printf(profile->arena, "%s, only %s", runs, profile->saved_part.processes);
    if (profile->saved_part.time)
        runs = arena_printf(profile->arena, "%s, %s", runs, profile->saved_part.time);
    if (profile->options.rank_count > 0 || profile->options.host_count > 0)
        runs = arena_printf(profile->arena, "%s, only the chosen %s", runs,
                            profile->options.rank_count > 0 ? "ranks" : "hosts");
    if (profile->options.is_cut)
        runs = arena_printf(profile->arena, "%s, from %s to %s", runs,
                            spell_time(profile->arena, profile->shown.start),
                            spell_time(profile->arena, profile->shown.end));
    return profile->remark ? arena_printf(profile->arena, "%s (%s)", runs, profile->remark) : runs;
}
