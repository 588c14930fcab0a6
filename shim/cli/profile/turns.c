#include "cli/profile/turns.h"

#include "cli/profile/spell.h"

/* Bounds that lie closer than this are taken for one number. */
#define NOTABLE_RATIO 1.1

static bool lie_apart(amount lower, amount upper)
{
    return upper > NOTABLE_RATIO * lower;
}

struct widest {
    const struct call_tree *tree;
    const struct node *node;
    amount lower;
    amount upper;
};

void findings_about_turns(const struct profile *profile, const struct view_options *filter,
                          struct findings *findings)
{
    struct widest widest = {0};
    struct arena scratch = {0};
    struct hash_table paths = {0};
    for (size_t i = 0; i < profile->tree_count; i++) {
        const struct call_tree *tree = profile->trees[i];
        if (!view_selects_program(filter, tree->process.program))
            continue;
        for (const struct node *node = tree->root; node; node = node_next(node)) {
            if (node->rows == 0 || (filter->depths && node->depth >= filter->depths))
                continue;
            const struct widest own = {tree, node, node_total(profile, node, MEASURE_ELAPSED),
                                       node_upper_elapsed(profile, node)};
            if (!lie_apart(own.lower, own.upper) || node->notes & NOTE_BIT(NOTE_ESTIMATED) ||
                !view_selects_inside(filter, node))
                continue;
            hash_table_add_once(&paths, &scratch, hash_add_text(0, node->path));
            if (own.upper - own.lower > widest.upper - widest.lower)
                widest = own;
        }
    }
    size_t count = paths.count;
    arena_release(&scratch);
    if (!widest.node)
        return;
    struct arena *arena = profile->arena;
    const char *name = profile->options.flat ? widest.node->region : widest.node->path;
    if (profile->tree_count > 1)
        name = arena_printf(arena, "%s (%s)", name, view_tree_title(profile, widest.tree));
    findings_add(arena, findings, FINDING_REMARK,
                 "Elapsed time is a lower bound in %s, as results do not say when each thread was "
                 "there: %s took %s if its threads were in it together, and up to %s if they took "
                 "turns, as under a lock. A rate over it may be too high.",
                 spell_plural(arena, count, "region", "regions"), name,
                 spell_time(arena, widest.lower), spell_time(arena, widest.upper));
}

const char *turns_doubt(const struct gate *gate, const struct comparison *comparison,
                        const struct pairing *pairing, const struct node *node,
                        struct column_ref column)
{
    struct profile sides[SIDES];
    struct comparison in_turn = *comparison;
    for (enum side side = OLD; side < SIDES; side++) {
        sides[side] = *comparison->sides[side];
        sides[side].assumes_turns = true;
        in_turn.sides[side] = &sides[side];
    }
    const struct column_ref elapsed = {.measure = MEASURE_ELAPSED};
    const struct change lower = comparison_change(comparison, pairing, node, elapsed);
    const struct change upper = comparison_change(&in_turn, pairing, node, elapsed);
    if (!lie_apart(lower.sides[OLD].mean.number, upper.sides[OLD].mean.number) &&
        !lie_apart(lower.sides[NEW].mean.number, upper.sides[NEW].mean.number))
        return NULL;
    double together = comparison_change(comparison, pairing, node, column).percent;
    double apart = comparison_change(&in_turn, pairing, node, column).percent;
    /* A failure stands if it is a change for the worse either way. */
    if (gate_fails(gate, together) == gate_fails(gate, apart) ||
        (gate_fails(gate, together) && together * apart > 0))
        return NULL;
    struct arena *arena = comparison->united.arena;
    return arena_printf(arena,
                        "it changes by %s if the threads were in the region together, and by %s if "
                        "they took turns, which the results do not say; a gate on a region around "
                        "it, or on the whole run, can tell",
                        spell_change(arena, together), spell_change(arena, apart));
}
