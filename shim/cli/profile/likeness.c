#include "cli/profile/likeness.h"

#include "base/spelling.h"
#include "cli/profile/launches.h"

/* A report from version 0.1 has only the names NAME.1, NAME.2, ... to show that runs are repeats.
 */
static const char *repeated_name(struct arena *arena, const struct merged_process *process)
{
    const char *dot = strrchr(process->run, '.');
    if (process->result->says_its_launches || !dot || dot[1 + strspn(dot + 1, DIGITS)])
        return process->repeat_of;
    return arena_strndup(arena, process->run, (size_t)(dot - process->run));
}

static const char *doubt_about_launches(const struct profile *profile,
                                        const struct pairing *pairing, enum side side)
{
    struct arena *arena = profile->arena;
    const struct mixed_launch mixed = launches_find_mixed(profile, pairing->programs[side]);
    if (mixed.result && mixed.process->invocation)
        return arena_printf(arena, "run %s is the sum of more than one 'regionstat run'",
                            mixed.result->repeat_of ? mixed.result->repeat_of : mixed.result->run);
    if (mixed.result)
        return arena_printf(arena,
                            "run %s is the sum of more than one launch; if they belong together, "
                            "start them from a script under one 'regionstat run'",
                            mixed.result->run);
    const struct merged_process *first = &pairing->trials[side][0]->process;
    for (size_t i = 0; i < pairing->trial_counts[side]; i++) {
        const struct call_tree *trial = pairing->trials[side][i];
        const char *repeated = repeated_name(arena, &trial->process);
        if (trial->root->notes & NOTE_BIT(NOTE_MIXED))
            return "the report sums more than one launch";
        if (i > 0 && (!repeated || !text_equal(repeated, repeated_name(arena, first))))
            return arena_printf(arena, "runs %s and %s are not repeats of one run", first->run,
                                trial->process.run);
    }
    return NULL;
}

static bool has_failure(const struct comparison *comparison, const struct pairing *pairing,
                        enum side side)
{
    for (size_t i = 0; i < pairing->trial_counts[side]; i++) {
        if (pairing->trials[side][i]->root->notes & NOTE_BIT(NOTE_FAILED))
            return true;
    }
    return launches_have_failure(comparison->sides[side], pairing->programs[side]);
}

/* Rows alone do not say what they sum, but a second launch brings as many threads again. */
static bool may_hide_a_launch(const struct comparison *comparison, const struct pairing *pairing,
                              enum side side)
{
    const struct call_tree *own = pairing->trials[side][0];
    double threads = node_counts(comparison->sides[side], own->root).threads;
    return !own->process.result->says_its_launches && threads > 0 &&
           threads >=
               2 * node_counts(comparison->sides[!side], pairing->trials[!side][0]->root).threads;
}

/* An output directory's newest run is still the old one if the new run left no result. */
static bool newest_is_the_other_side(const struct comparison *comparison)
{
    const struct profile *old = comparison->sides[OLD];
    const struct profile *new = comparison->sides[NEW];
    if (!old->is_newest && !new->is_newest)
        return false;
    /* It may be one of several launches on the other side. */
    const struct profile *newest = new->is_newest ? new : old;
    const struct profile *other = new->is_newest ? old : new;
    for (size_t i = 0; i < other->result_count; i++) {
        if (text_equal(other->results[i].files.identity, newest->results[0].files.identity))
            return true;
    }
    return false;
}

const char *likeness_doubt(const struct comparison *comparison, const struct pairing *pairing)
{
    if (newest_is_the_other_side(comparison))
        return "the newest run in the output directory is the one on the other side";
    for (enum side side = OLD; side < SIDES; side++) {
        const char *cause = doubt_about_launches(comparison->sides[side], pairing, side);
        if (!cause)
            cause = saved_part_doubt(comparison->sides[side], comparison->sides[!side]);
        /* Helpers such as grep fail in the ordinary course of a script, but then on both sides. */
        if (!cause && has_failure(comparison, pairing, side) &&
            !has_failure(comparison, pairing, !side))
            cause = "a process ended with a failure status, unlike any on the other side";
        if (!cause && may_hide_a_launch(comparison, pairing, side))
            cause =
                "there are at least twice as many threads, and nothing shows that they are of one "
                "launch; save the report again from the run's directory";
        if (cause)
            return arena_printf(comparison->united.arena, "in the %s results, %s", side_names[side],
                                cause);
    }
    return NULL;
}
