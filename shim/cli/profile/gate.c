#include "cli/profile/gate.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/spelling.h"
#include "cli/profile/completeness.h"
#include "cli/profile/likeness.h"
#include "cli/profile/near_misses.h"
#include "cli/profile/spell.h"
#include "cli/profile/turns.h"
#include "cli/profile/window_doubt.h"

bool gate_parse(struct arena *arena, struct gate *gate, const char *argument, bool above)
{
    const char *equals = strrchr(argument, '=');
    if (!equals || !percent_parse(equals + 1, &gate->limit))
        return false;
    /* A value's name may hold an @, and so may a region's. */
    const char *at = memmem(argument, (size_t)(equals - argument), "@/", 2);
    at = at ? at : memchr(argument, '@', (size_t)(equals - argument));
    gate->column = word_trimmed(arena, argument, (size_t)((at ? at : equals) - argument));
    gate->path = !at ? "/"
                     : arena_printf(arena, "%s%.*s", at[1] == '/' ? "" : "/",
                                    (int)(equals - at - 1), at + 1);
    gate->text = arena_printf(arena, "--fail-%s %s", above ? "above" : "below", argument);
    gate->above = above;
    if (!above)
        gate->limit = -fabs(gate->limit);
    return *gate->column;
}

bool gate_fails(const struct gate *gate, double percent)
{
    /* The slack keeps a change of exactly the limit from failing by a rounding error. */
    return (gate->above ? percent - gate->limit : gate->limit - percent) > 1e-12;
}

static bool rests_on_a_zero(const struct profile *profile, size_t measure)
{
    const struct measure *metric = &profile->measures[measure];
    for (size_t i = 0; i < metric->input_count; i++) {
        if (findings_reads_zero(profile, metric->inputs[i]))
            return true;
    }
    return findings_reads_zero(profile, measure);
}

static bool rests_on_elapsed_time(const struct profile *profile, size_t measure)
{
    for (size_t i = 0; measure != NO_MEASURE && i < profile->measures[measure].input_count; i++) {
        if (profile->measures[measure].inputs[i] == MEASURE_ELAPSED)
            return true;
    }
    return measure == MEASURE_ELAPSED;
}

static const char *doubt_about_side(const struct comparison *comparison,
                                    const struct pairing *pairing, enum side side,
                                    const struct estimate *estimate, size_t measure)
{
    const struct profile *profile = comparison->sides[side];
    measure = comparison->measures[side][measure];
    const char *gap =
        pairing->programs[side] ? completeness_gap(profile, pairing->programs[side]) : NULL;
    if (gap)
        return gap;
    if (!estimate->has_region)
        return pairing->programs[side] ? "there is no such region" : "there is no such program";
    if (estimate->notes & (NOTE_BIT(NOTE_CHECKPOINT) | NOTE_BIT(NOTE_INCOMPLETE)))
        return "the sums are of an unfinished, incomplete or failed run";
    if ((estimate->notes & NOTE_BIT(NOTE_ESTIMATED)) && rests_on_elapsed_time(profile, measure))
        return "the elapsed time is only an estimate, as the threads' starts are not known";
    if (estimate->mean.partial)
        return "the value is partial, as some threads, processes or repeats lack it";
    if (!isnan(estimate->mean.number))
        return side == NEW && rests_on_a_zero(profile, measure)
                   ? "a hardware event reads 0 for the whole of a busy run, and may not count there"
                   : NULL;
    if (estimate->notes & NOTE_BIT(NOTE_SHORT) && measure != NO_MEASURE &&
        measure_rests_on_socket(profile, measure))
        return note_meanings[NOTE_SHORT];
    const char *reason = measure != NO_MEASURE ? profile->measures[measure].reason : NULL;
    return arena_printf(profile->arena, "it was not measured%s%s", reason ? ": " : "",
                        reason ? reason : "");
}

static const char *doubt(const struct comparison *comparison, const struct pairing *pairing,
                         const struct change *change, size_t measure)
{
    for (enum side side = OLD; side < SIDES; side++) {
        const char *cause =
            doubt_about_side(comparison, pairing, side, &change->sides[side], measure);
        if (cause)
            return arena_printf(comparison->united.arena, "in the %s results, %s", side_names[side],
                                cause);
    }
    const char *unlike = likeness_doubt(comparison, pairing);
    if (unlike)
        return unlike;
    const struct estimate *sides = change->sides;
    struct arena *arena = comparison->united.arena;
    if (measure == MEASURE_TIME &&
        (sides[OLD].threads != sides[NEW].threads || sides[OLD].ranks != sides[NEW].ranks)) {
        bool same_threads = sides[OLD].threads == sides[NEW].threads;
        return arena_printf(
            arena,
            "time is summed over %s in the old results and %s in the new; 'elapsed' compares those",
            same_threads ? spell_plural(arena, sides[OLD].ranks, "rank", "ranks")
                         : spell_plural(arena, sides[OLD].threads, "thread", "threads"),
            spell_count(arena, same_threads ? sides[NEW].ranks : sides[NEW].threads));
    }
    return change->verdict == VERDICT_OTHER_SOURCE
               ? "the values are from a different source, encoding or formula"
               : NULL;
}

static enum gate_outcome test_program(const struct gate *gate, const struct comparison *comparison,
                                      const struct pairing *pairing, const struct node *node,
                                      struct column_ref column, struct findings *findings)
{
    struct arena *arena = comparison->united.arena;
    const char *program = pairing->united.process.program;
    struct change change = comparison_change(comparison, pairing, node, column);
    const char *cause = doubt(comparison, pairing, &change, column.measure);
    cause = cause ? cause : window_doubt(gate, comparison, pairing, node, column);
    cause = cause ? cause : turns_doubt(gate, comparison, pairing, node, column);
    if (cause) {
        findings_add(arena, findings, FINDING_ERROR, "%s cannot be decided for %s: %s.", gate->text,
                     program, cause);
        return GATE_UNDECIDED;
    }
    bool failed = gate_fails(gate, change.percent);
    const struct measure *measure = &comparison->united.measures[column.measure];
    findings_add(arena, findings, failed ? FINDING_ERROR : FINDING_REMARK,
                 "%s %s for %s: from %s to %s (%s%s).", gate->text, failed ? "failed" : "passed",
                 program, spell_value(arena, measure, change.sides[OLD].mean),
                 spell_value(arena, measure, change.sides[NEW].mean),
                 spell_change(arena, change.percent),
                 change.verdict == VERDICT_NOISE ? ", within the noise of the repeats" : "");
    return failed ? GATE_FAILED : GATE_PASSED;
}

enum gate_outcome gate_test(const struct gate *gate, const struct comparison *comparison,
                            const struct view_options *filter, struct findings *findings)
{
    const struct profile *united = &comparison->united;
    struct column_ref column;
    const char *cause = NULL;
    if (!column_ref_parse(united, gate->column, &column))
        cause = column_ref_error(united, gate->column);
    size_t tested = 0;
    enum gate_outcome worst = GATE_PASSED;
    for (size_t i = 0; !cause && i < united->tree_count; i++) {
        const struct call_tree *tree = united->trees[i];
        const struct node *node = call_tree_find(tree, gate->path, strlen(gate->path));
        if (!node || !view_selects_program(filter, tree->process.program))
            continue;
        enum gate_outcome outcome =
            test_program(gate, comparison, pairing_of(tree), node, column, findings);
        worst = MAX(worst, outcome);
        tested++;
    }
    for (enum side side = OLD; !cause && worst != GATE_UNDECIDED && side < SIDES; side++) {
        if (strcmp(gate->path, "/") == 0)
            cause = view_lost_program(comparison->sides[side], filter);
    }
    if (!cause && tested > 0)
        return worst;
    findings_add(united->arena, findings, FINDING_ERROR, "%s cannot be decided: %s.", gate->text,
                 cause ? cause
                       : arena_printf(united->arena, "no program has the path %s%s", gate->path,
                                      near_miss_of_path(united, filter, gate->path)));
    return GATE_UNDECIDED;
}
