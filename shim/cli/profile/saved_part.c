#include "cli/profile/saved_part.h"

#include "cli/profile/profile.h"
#include "cli/profile/spell.h"

#define SEVERAL_PARTS "several parts of a run"

static const char *joined(struct arena *arena, const char *first, const char *second)
{
    if (!first || !second || text_equal(first, second))
        return first ? first : second;
    return arena_printf(arena, "%s %s", first, second);
}

static const char *chosen_processes(const struct profile *profile)
{
    struct arena *arena = profile->arena;
    const struct merge_options *options = &profile->options;
    const char *text = NULL;
    for (size_t i = 0; i < options->rank_count; i++) {
        const struct rank_range range = options->ranks[i];
        text =
            arena_printf(arena, "%s%s%ld", text ? text : "--rank", text ? "," : " ", range.first);
        if (range.last > range.first)
            text = arena_printf(arena, "%s-%ld", text, range.last);
    }
    for (size_t i = 0; i < options->host_count; i++)
        text = joined(arena, text, arena_printf(arena, "--host %s", options->hosts[i]));
    return text;
}

struct saved_part saved_part_of(const struct profile *profile)
{
    struct arena *arena = profile->arena;
    struct saved_part part = profile->saved_part;
    part.processes = joined(arena, part.processes, chosen_processes(profile));
    if (profile->options.is_cut)
        part.time = arena_printf(arena, "from %s to %s", spell_time(arena, profile->shown.start),
                                 spell_time(arena, profile->shown.end));
    return part;
}

static void learn(struct arena *arena, const char **known, const char *text)
{
    if (text && !text_equal(*known, text))
        *known = *known ? SEVERAL_PARTS : spell_printable(arena, arena_strdup(arena, text));
}

void saved_part_learn(struct profile *profile, struct saved_part part)
{
    learn(profile->arena, &profile->saved_part.processes, part.processes);
    learn(profile->arena, &profile->saved_part.time, part.time);
}

const char *saved_part_doubt(const struct profile *own, const struct profile *other)
{
    const struct saved_part *part = &own->saved_part;
    /* Without the intervals, nothing shows that two windows hold the same work. */
    if (part->time)
        return arena_printf(own->arena,
                            "the CSV holds only the time %s; give --from and --to to 'diff', with "
                            "the runs' directories",
                            part->time);
    if (!part->processes ||
        (!text_equal(part->processes, SEVERAL_PARTS) &&
         text_equal(saved_part_of(own).processes, saved_part_of(other).processes)))
        return NULL;
    return arena_printf(own->arena, "the CSV holds only the rows of %s, unlike the other side",
                        part->processes);
}
