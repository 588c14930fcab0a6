#include "regions/spanning.h"

static struct region *ancestor_at(const struct region *region, size_t depth)
{
    while (region->depth > depth)
        region = region->parent;
    return (struct region *)region;
}

void spanning_resume(struct tree *tree, const struct region *outer, const struct region *inner,
                     int64_t now)
{
    for (size_t depth = outer->depth + 1U; depth <= inner->depth; depth++) {
        const struct region *parent = tree->current;
        struct tree_step step = tree_find(tree, name_text(ancestor_at(inner, depth)->name));
        tree_begin(tree, &step, now);
        if (tree->current != parent)
            region_take_back_call(tree->current);
    }
}

const struct region *spanning_around_constructs(const struct tree *tree,
                                                const struct region *marker)
{
    const struct region *region = tree->current;
    if (!marker->name || marker->name->is_function || region_has_role(marker, NAME_IS_CONSTRUCT))
        return region;
    while (region_has_role(region, NAME_IS_CONSTRUCT) && !region->shadowed)
        region = region->parent;
    return region;
}

/* So that its next begin takes the slow path. */
static void forget_guesses(struct tree *tree, struct region *marker)
{
    for (struct region *region = tree->setting.rows->newest;; region = region->older) {
        if (region->next_guess == marker)
            region->next_guess = NULL;
        if (region == marker->parent)
            break;
    }
    marker->parent->inner_guess = marker->next_guess = NULL;
}

/* As if the construct had ended where the marker began. The current region is the construct. */
static void move_out(struct tree *tree, struct region *marker)
{
    tree_leave(tree, marker->start);
    hash_table_remove(&tree->paths, &marker->link);
    hash_table_add(&tree->paths, tree->setting.arena, &marker->link,
                   tree_path_hash(tree, marker->name));
    /* Children come before their parents, whose depths they still need. */
    for (struct region *region = tree->setting.rows->newest; region != marker;
         region = region->older) {
        if (ancestor_at(region, marker->depth) == marker)
            region->depth--;
    }
    marker->depth--;
    STORE(marker->parent, tree->current);
    tree->did_setup = true;
}

static bool has_row_beside(struct tree *tree, const struct region *marker)
{
    struct tree beside = {.current = marker->parent->parent, .paths = tree->paths};
    return tree_find_child(&beside, marker->name) != NULL;
}

bool spanning_end_construct(struct tree *tree, struct region *construct, int64_t now)
{
    struct region *inner = tree->current;
    if (construct->shadowed)
        return false;
    for (const struct region *region = inner; region != construct; region = region->parent) {
        if (region->name->is_function || region->shadowed ||
            region_has_role(region, NAME_IS_CONSTRUCT))
            return false;
    }
    for (const struct region *region = inner; region != construct; region = region->parent)
        STORE(region->name->team_roles, NAME_SPANS);
    STORE(construct->name->team_roles, NAME_IS_CONSTRUCT | NAME_IS_OUTLIVED);
    struct region *marker = ancestor_at(inner, construct->depth + 1U);
    forget_guesses(tree, marker);
    if (marker->entries == 1 && !has_row_beside(tree, marker)) {
        STORE(tree->current, construct);
        move_out(tree, marker);
        STORE(tree->current, inner);
        tree->guess = &inner->inner_guess;
        return true;
    }
    /* The row holds other calls too, or cannot move: this call goes on in another. */
    while (tree->current != construct->parent)
        tree_leave(tree, now);
    spanning_resume(tree, construct, inner, now);
    return true;
}
