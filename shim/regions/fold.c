#include "regions/fold.h"

#include <sys/param.h>

#include "regions/crossing.h"
#include "regions/values.h"

#define ADD(sum, part, member) STORE((sum)->member, (sum)->member + (part)->member)

bool fold_start(struct tree *sum)
{
    if (!tree_start(sum, 0))
        return false;
    STORE(sum->current->entries, 0);
    return true;
}

static void add_self_counts(struct tree *tree, struct region *sum, const struct region *part)
{
    ADD(sum, part, slow_begins);
    ADD(sum, part, slow_ends);
    ADD(sum, part, slow_entries);
    ADD(sum, part, rowless_markers);
    ADD(sum, part, rowless_calls);
    ADD(sum, part, reading_ticks);
    for (size_t slot = 0; slot < tree->setting.slot_count; slot++)
        ADD(sum, part, slots[slot]);
    values_add_all(tree, &sum->values, part->values, 1);
}

static void add_calls(struct tree *tree, struct region *sum, const struct region *part)
{
    ADD(sum, part, ticks);
    ADD(sum, part, waited_ticks);
    ADD(sum, part, entries);
    ADD(sum, part, reentries);
    STORE(sum->folded_threads, sum->folded_threads + 1);
    STORE(sum->min_ticks, MIN(sum->min_ticks, part->min_ticks));
    STORE(sum->max_ticks, MAX(sum->max_ticks, part->max_ticks));
    if (tree->setting.has_histograms)
        histogram_add_all(tree, tree_histogram(tree, sum), tree_histogram(tree, part));
    STORE(sum->notes, sum->notes | part->notes);
    struct crossing *crossing = part->crossing ? crossing_of(tree, sum) : NULL;
    if (!crossing)
        return;
    ADD(crossing, part->crossing, unclosed_calls);
    ADD(crossing, part->crossing, extra_ticks);
    values_add_all(tree, &crossing->extra_values, part->crossing->extra_values, 1);
    for (size_t slot = 0; slot < tree->setting.slot_count; slot++)
        ADD(crossing, part->crossing, slots[slot]);
}

/* Returns NULL past a limit. */
static struct region *child_named(struct tree *tree, const struct name *like)
{
    struct name_key key = name_key_of(name_text(like));
    struct name *name = name_find(&tree->names, &key);
    struct region *child = name ? tree_find_child(tree, name) : NULL;
    if (!child)
        child = tree_add_child(tree, name, &key);
    if (child && like->is_function)
        STORE(child->name->is_function, true);
    return child;
}

/* Links the regions from the root on, through a guess that an ended thread no longer needs. */
static void link_oldest_first(const struct tree_rows *rows)
{
    struct region *newer = NULL;
    for (struct region *region = rows->newest; region; region = region->older) {
        region->next_guess = newer;
        newer = region;
    }
}

void fold_add(struct tree *sum, struct tree_rows *rows)
{
    link_oldest_first(rows);
    if (rows->lacks_values)
        STORE(sum->setting.rows->lacks_values, true);
    for (struct region *part = rows->root; part; part = part->next_guess) {
        /* A part's other guess leads to its sum, or past a limit to the sum that it counts in. */
        struct region *into = sum->setting.rows->root;
        if (part->parent) {
            sum->current = part->parent->inner_guess;
            into = sum->current->depth + 1 == part->depth ? child_named(sum, part->name) : NULL;
        }
        if (into)
            add_calls(sum, into, part);
        part->inner_guess = into ? into : sum->current;
        add_self_counts(sum, part->inner_guess, part);
    }
}
