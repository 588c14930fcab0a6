#include "regions/crossing.h"

#include <sys/param.h>

#include "regions/values.h"

static uint64_t count_so_far(const struct tree *tree, size_t slot)
{
    return tree->setting.counted[slot] - tree->setting.discarded[slot];
}

struct crossing *crossing_of(struct tree *tree, struct region *region)
{
    if (region->crossing)
        return region->crossing;
    tree->did_setup = true;
    size_t size = sizeof(struct crossing) + 2 * tree->setting.slot_count * sizeof(uint64_t);
    struct crossing *added = arena_try_alloc_touched(tree->setting.arena, size);
    if (!added)
        region_note(region, NOTE_UNCLOSED);
    STORE_RELEASE(region->crossing, added);
    return added;
}

void crossing_suspect(struct tree *tree, int64_t now)
{
    struct region *region = tree->current;
    struct crossing *crossing = crossing_of(tree, region);
    if (!crossing)
        return;
    STORE(crossing->unclosed_calls, crossing->unclosed_calls + 1);
    crossing->entry = region->entries;
    crossing->cut_at = now;
    crossing->min_ticks_before = region->min_ticks;
    values_clear(crossing->values_since);
    values_add_all(tree, &crossing->values_since, tree->values, -1);
    for (size_t slot = 0; slot < tree->setting.slot_count; slot++)
        crossing->slots[tree->setting.slot_count + slot] = count_so_far(tree, slot);
}

bool crossing_confirm(struct tree *tree, struct region *region, int64_t now)
{
    struct crossing *crossing = region->crossing;
    if (!crossing || crossing->entry != region->entries)
        return false;
    crossing->entry = 0;
    STORE(crossing->unclosed_calls, crossing->unclosed_calls - 1);
    STORE(crossing->extra_ticks, crossing->extra_ticks + now - crossing->cut_at);
    for (size_t slot = 0; slot < tree->setting.slot_count; slot++) {
        uint64_t extra =
            count_so_far(tree, slot) - crossing->slots[tree->setting.slot_count + slot];
        STORE(crossing->slots[slot], crossing->slots[slot] + extra);
    }
    values_add_all(tree, &crossing->values_since, tree->values, 1);
    values_add_all(tree, &crossing->extra_values, crossing->values_since, 1);
    int64_t elapsed = now - region->start;
    STORE(region->min_ticks, MIN(crossing->min_ticks_before, elapsed));
    if (tree->setting.has_histograms)
        histogram_set_last(tree_histogram(tree, region), elapsed);
    else
        STORE(region->max_ticks, MAX(region->max_ticks, elapsed));
    region_note(region, NOTE_OVERLAP);
    return true;
}
