#include "results/snapshot.h"

#include <sys/param.h>

#include "regions/crossing.h"
#include "results/row_distribution.h"
#include "results/row_values.h"

struct copying {
    struct snapshot *snapshot;
    struct store_view *store;
    struct hash_table names; /* the copies, by the address of the original */
    size_t slot_bytes;
    int64_t now;
    const struct region *last_parent; /* which the next row is likely to share, or NULL */
    uint32_t last_parent_index;
};

static int64_t to_ns(const struct snapshot *snapshot, double ticks)
{
    return whole_number_near(ticks * snapshot->ns_per_tick);
}

/* A copy, as the thread may end and its memory go to another before the rows are written. */
static const struct name *copy_name(struct copying *copying, const struct name *original)
{
    uint64_t hash = (uintptr_t)original / sizeof(uint64_t) * UINT64_C(0x9e3779b97f4a7c15);
    hash ^= hash >> 32; /* both steps can be undone, so equal hashes are equal addresses */
    struct name *name = name_find_by_hash(&copying->names, hash);
    struct name head;
    if (name || !store_view_read(copying->store, original, &head, sizeof(head)) ||
        head.last_word > MAX_REGION_NAME / sizeof(uint64_t))
        return name;
    size_t size = sizeof(head) + (head.last_word + 1U) * sizeof(uint64_t);
    name = store_view_copy(copying->store, copying->snapshot->arena, original, 1, size);
    if (!name)
        return NULL;
    hash_table_add(&copying->names, copying->snapshot->arena, &name->link, hash);
    copying->snapshot->has_functions |= name->is_function != 0;
    return name;
}

static bool copy_overlap(struct copying *copying, struct row *row, const struct crossing *original)
{
    struct arena *arena = copying->snapshot->arena;
    struct crossing *crossing = store_view_copy(copying->store, arena, original, 1,
                                                sizeof(*crossing) + copying->slot_bytes);
    if (!crossing)
        return false;
    if (crossing->unclosed_calls)
        row->notes |= NOTE_BIT(NOTE_UNCLOSED);
    row->overlap = arena_alloc(arena, sizeof(*row->overlap));
    *row->overlap =
        (struct amounts){.time_ns = to_ns(copying->snapshot, (double)crossing->extra_ticks),
                         .slots = crossing->slots};
    return row_values_copy(copying->snapshot, copying->store, &row->overlap->values,
                           crossing->extra_values);
}

static bool take_times(const struct copying *copying, struct row *row, const struct region *region,
                       const struct region *original)
{
    struct histogram histogram;
    bool has_histogram = region->max_ticks == MAX_IS_IN_HISTOGRAM;
    if (has_histogram &&
        !store_view_read(copying->store, (const char *)original->slots + copying->slot_bytes,
                         &histogram, sizeof(histogram)))
        return false;
    int64_t so_far = -1;
    int64_t ticks = region->ticks;
    int64_t longest = has_histogram ? histogram.max_ticks : region->max_ticks;
    if (region_is_open(region)) {
        /* The start is after `now` if the thread is still marking. */
        so_far = MAX(copying->now - region->start, 0);
        ticks += region->start + so_far;
        longest = MAX(longest, so_far);
        row->notes |= NOTE_BIT(NOTE_OPEN);
    }
    row->waited_ns = to_ns(copying->snapshot, (double)region->waited_ticks);
    row->total.time_ns = to_ns(copying->snapshot, (double)ticks) + row->waited_ns;
    row->min_ns = to_ns(copying->snapshot, (double)MIN(region->min_ticks, longest));
    row->max_ns = to_ns(copying->snapshot, (double)longest);
    return !has_histogram ||
           row_distribution_copy(copying->snapshot, copying->store, row, &histogram, so_far);
}

static bool find_parent(struct copying *copying, struct row *row, const struct region *region)
{
    if (!region->parent || region->parent != copying->last_parent) {
        struct region parent;
        if (!store_view_read(copying->store, region->parent, &parent,
                             offsetof(struct region, reentries)))
            return false;
        copying->last_parent = region->parent;
        copying->last_parent_index = parent.index;
    }
    if (copying->last_parent_index >= region->index)
        return false;
    row->parent = &copying->snapshot->rows[copying->last_parent_index];
    row->parent->has_children = true;
    row->name = copy_name(copying, region->name);
    return row->name != NULL;
}

static bool copy_row(struct copying *copying, struct row *row, const struct region *region,
                     const struct region *original)
{
    row->calls = region->entries + region->reentries;
    row->folded_threads = region->folded_threads;
    row->notes = region->notes & (NOTE_BIT(NOTE_OPEN) - 1);
    row->markers = (struct marker_uses){.own_pairs = (double)region->entries,
                                        .rowless_markers = (double)region->rowless_markers,
                                        .rowless_calls = (double)region->rowless_calls,
                                        .slow_begins = (double)region->slow_begins,
                                        .slow_ends = (double)region->slow_ends,
                                        .slow_entries = (double)region->slow_entries,
                                        .reading_ticks = (double)region->reading_ticks};
    memcpy(row->self.slots, region->slots, copying->slot_bytes);
    row->self.lacks_values = row->total.lacks_values = copying->snapshot->lacks_values;
    return take_times(copying, row, region, original) &&
           (region->index == 0 || find_parent(copying, row, region)) &&
           row_values_copy(copying->snapshot, copying->store, &row->self.values, region->values) &&
           (!region->crossing || copy_overlap(copying, row, region->crossing));
}

static bool find_depths(struct snapshot *snapshot)
{
    snapshot->innermost = snapshot->rows;
    for (struct row *row = snapshot->rows + 1; row < snapshot->rows + snapshot->row_count; row++) {
        row->depth = (uint16_t)(row->parent->depth + 1);
        if (row->depth > MAX_DEPTH)
            return false;
        if (row->notes & NOTE_BIT(NOTE_OPEN) && row->depth > snapshot->innermost->depth)
            snapshot->innermost = row;
    }
    return true;
}

bool snapshot_copy(struct snapshot *snapshot, struct store_view *store, const struct region *newest,
                   int64_t now, size_t most_rows)
{
    size_t slot_count = snapshot->layout->slot_count;
    struct copying copying = {snapshot, store, .slot_bytes = slot_count * sizeof(uint64_t),
                              .now = now};
    size_t size = sizeof(struct region) + copying.slot_bytes;
    struct region *region = store_view_copy(store, snapshot->arena, newest, 1, size);
    if (!region || region->index > MAX_PATHS || region->index >= most_rows)
        return false;
    size_t count = snapshot->row_count = (size_t)region->index + 1;
    snapshot->rows = arena_alloc(snapshot->arena, count * sizeof(struct row));
    uint64_t *slots = arena_alloc(snapshot->arena, 2 * count * copying.slot_bytes);
    const struct region *original = newest;
    for (size_t index = count; index-- > 0;) {
        struct row *row = &snapshot->rows[index];
        bool is_leaf = index > 0 && !row->has_children && !region->crossing;
        row->self.slots = slots;
        row->total.slots = is_leaf ? slots : slots + slot_count;
        slots = row->total.slots + slot_count;
        if (region->index != index || !copy_row(&copying, row, region, original))
            return false;
        original = region->older;
        if (index > 0 && !store_view_read(store, original, region, size))
            return false;
    }
    return find_depths(snapshot);
}

static double cost_in_self(const struct row *row, const struct marker_cost *cost)
{
    const struct marker_uses *uses = &row->markers;
    bool is_function = row->name && row->name->is_function;
    double sum = uses->own_pairs * (is_function ? cost->call_inside : cost->inside) +
                 uses->inner_calls * cost->call_outside + uses->rowless_calls * cost->rowless_call +
                 uses->inner_pairs * cost->outside + uses->inner_words * cost->per_word +
                 uses->rowless_markers * (cost->inside + cost->outside) / 2 +
                 uses->slow_begins * cost->slow_begin + uses->slow_ends * cost->slow_end +
                 uses->slow_entries * cost->slow_entry;
    return MAX(sum, 0);
}

/*
 * A group saw only the markers that ran while it was on the PMU. That share follows from the times,
 * unless there are kinds of core that differ in speed.
 */
static double share_of_markers(const struct slot_layout *layout, const struct layout_group *group,
                               const uint64_t slots[])
{
    const uint64_t *own = slots + group->first_slot;
    if (!group->is_hardware || !own[GROUP_MISSED_NS])
        return 1;
    double running = (double)own[layout->is_hybrid ? GROUP_RUNNING_READS : GROUP_RUNNING_NS];
    double missed = (double)own[layout->is_hybrid ? GROUP_MISSED_READS : GROUP_MISSED_NS];
    return running > 0 ? running / (running + missed) : 0;
}

static void compensate(const struct slot_layout *layout, struct row *row,
                       const struct marker_cost costs[])
{
    uint64_t *slots = row->self.slots;
    for (size_t i = 0; i < layout->group_count; i++) {
        const struct layout_group *group = &layout->groups[i];
        double share = share_of_markers(layout, group, slots);
        for (size_t j = 0; j < group->size; j++) {
            size_t slot = group->slots[j];
            if (!(group->counts_markers >> j & 1))
                continue;
            uint64_t cost = (uint64_t)whole_number_near(share * cost_in_self(row, &costs[slot]));
            slots[slot] -= MIN(cost, slots[slot]);
        }
    }
}

static void add_amounts(const struct snapshot *snapshot, struct amounts *sum,
                        const struct amounts *part)
{
    for (size_t slot = 0; slot < snapshot->layout->slot_count; slot++)
        sum->slots[slot] += part->slots[slot];
    row_values_add(snapshot, &sum->values, part->values);
}

/* By now the row holds its children's sums, with their time in self.time_ns. */
static void total_row(const struct snapshot *snapshot, struct row *row,
                      const struct marker_cost costs[])
{
    const struct slot_layout *layout = snapshot->layout;
    int64_t children_ns = row->self.time_ns;
    row->total.time_ns = MAX(row->total.time_ns, children_ns);
    row->self.time_ns = row->total.time_ns - children_ns;
    uint64_t *self = row->self.slots;
    /* A worker's markers gave its sleep at the end of a team to the row that it had gone back to.
     */
    int64_t off_cpu_ns = (int64_t)self[SLOT_OFF_CPU_NS] + row->waited_ns;
    self[SLOT_OFF_CPU_NS] = (uint64_t)MIN(MAX(off_cpu_ns, 0), row->self.time_ns);
    if (costs && layout->compensates)
        compensate(layout, row, costs);
    if (row_is_leaf(row))
        row->total.values = row->self.values;
    else
        add_amounts(snapshot, &row->total, &row->self);

    double ticks = costs ? cost_in_self(row, &costs[layout->slot_count]) : 0;
    row->overhead_ns += MIN(to_ns(snapshot, ticks + row->markers.reading_ticks), row->self.time_ns);
}

static void add_to_parent(const struct snapshot *snapshot, struct row *row)
{
    struct row *parent = row->parent;
    row->next_sibling = parent->first_child;
    parent->first_child = row;
    parent->self.time_ns += row->total.time_ns;
    parent->self.slots[SLOT_OFF_CPU_NS] -= (uint64_t)row->waited_ns;
    parent->overhead_ns += row->overhead_ns;
    double pairs = row->markers.own_pairs;
    if (row->name->is_function) {
        parent->markers.inner_calls += pairs;
    } else {
        parent->markers.inner_pairs += pairs;
        parent->markers.inner_words += pairs * row->name->last_word;
    }
    add_amounts(snapshot, &parent->total, &row->total);
}

void snapshot_total(struct snapshot *snapshot, const struct marker_cost costs[])
{
    for (size_t i = snapshot->row_count; i-- > 0;) {
        struct row *row = &snapshot->rows[i];
        bool is_being_entered = row->markers.own_pairs == 0;
        if (is_being_entered)
            continue;
        total_row(snapshot, row, costs);
        if (row->parent)
            add_to_parent(snapshot, row);
        if (row->overlap) {
            row->total.time_ns += row->overlap->time_ns;
            add_amounts(snapshot, &row->total, row->overlap);
        }
        row->max_ns = MIN(row->max_ns, row->total.time_ns);
        row->min_ns = MIN(row->min_ns, row->max_ns);
    }
}
