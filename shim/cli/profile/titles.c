#include "cli/profile/titles.h"

#include "base/spelling.h"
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

struct run_names {
    struct hash_table seen;
    const char *list; /* of the first few */
    bool has_run;     /* and not only files */
};

/* A report's CSV has each run once for every program; without runs, it goes by its file's name. */
static void add_run_name(struct arena *arena, struct run_names *names, const char *run,
                         const char *file)
{
    bool is_run = run && *run;
    const char *name = is_run ? run : file;
    names->has_run |= is_run;
    if (name && hash_table_add_once(&names->seen, arena, hash_add_text(0, name)) &&
        names->seen.count <= NAMED_RUNS_AT_MOST)
        names->list = comma_list_add(arena, names->list, name);
}

static const char *runs_title(const struct profile *profile)
{
    struct arena *arena = profile->arena;
    const char *repeated = NULL;
    for (size_t i = 0; !repeated && i < profile->result_count; i++)
        repeated = profile->results[i].repeat_of;
    if (repeated && profile->repeats > 1)
        return arena_printf(arena, "run %s, mean of %zu repeats", repeated, profile->repeats);
    if (repeated && profile->options.by == BY_TRIAL &&
        !text_equal(profile->results[0].trial, profile->results[profile->result_count - 1].trial))
        return arena_printf(arena, "the repeats of run %s", repeated);
    struct run_names names = {0};
    for (size_t i = 0; i < profile->process_count; i++)
        add_run_name(arena, &names, profile->processes[i].run,
                     result_file_name(profile->processes[i].result));
    for (size_t i = 0; profile->process_count == 0 && i < profile->result_count; i++)
        add_run_name(arena, &names, profile->results[i].run, NULL);
    size_t runs = names.seen.count;
    if (runs > NAMED_RUNS_AT_MOST)
        return arena_printf(arena, "%zu runs: %s, ...", runs, names.list);
    if (!names.has_run)
        return runs == 0 ? "results" : names.list;
    return arena_printf(arena, "run%s %s", runs > 1 ? "s" : "", names.list);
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
