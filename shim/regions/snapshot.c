#include "regions/snapshot.h"

#include <sys/param.h>

#include "regions/crossing.h"

static int64_t to_ns(const struct snapshot *snapshot, double ticks)
{
    return ticks > 0 ? (int64_t)(2 * ticks * snapshot->ns_per_tick + 1) / 2 : 0;
}

static void copy_region(const struct snapshot *snapshot, struct row *row, int64_t now)
{
    const struct region *region = row->region;
    int64_t ticks = LOAD(region->ticks);
    int64_t shortest = LOAD(region->min_ticks);
    int64_t longest = LOAD(region->max_ticks);
    row->notes = LOAD(region->notes);
    if (ticks < 0) {
        int64_t start = LOAD(region->start); /* after `now`, if its thread is still marking */
        int64_t so_far = MAX(now - start, 0);
        ticks += start + so_far;
        longest = MAX(longest, so_far);
        row->notes |= NOTE_BIT(NOTE_OPEN);
    }
    row->calls = LOAD(region->entries) + LOAD(region->reentries);
    row->total.time_ns = to_ns(snapshot, (double)ticks);
    row->min_ns = to_ns(snapshot, (double)MIN(shortest, longest));
    row->max_ns = to_ns(snapshot, (double)longest);
    for (size_t slot = 0; slot < snapshot->schedule->slot_count; slot++) {
        row->self.slots[slot] = LOAD(region->slots[slot]);
        row->total.slots[slot] = 0;
    }
}

bool snapshot_copy(struct snapshot *snapshot, const struct schedule *schedule,
                   const struct tree_rows *tree, int64_t now)
{
    const struct region *newest = LOAD_ACQUIRE(tree->newest);
    size_t count = (size_t)newest->index + 1;
    size_t bytes = count * (sizeof(struct row) + 2 * schedule->slot_count * sizeof(uint64_t));
    if (bytes > snapshot->bytes) {
        size_t larger = MAX(bytes, 2 * snapshot->bytes);
        struct row *rows = arena_try_alloc(snapshot->arena, larger);
        if (!rows)
            return false;
        snapshot->rows = rows;
        snapshot->bytes = larger;
    }
    snapshot->schedule = schedule;
    snapshot->row_count = count;
    uint64_t *slots = (uint64_t *)(snapshot->rows + count);
    for (const struct region *region = newest; region; region = region->older) {
        struct row *row = &snapshot->rows[region->index];
        *row = (struct row){
            .region = region,
            .parent = region->parent ? &snapshot->rows[region->parent->index] : NULL,
            .self.slots = slots,
            .total.slots = slots + schedule->slot_count,
        };
        slots += 2 * schedule->slot_count;
        copy_region(snapshot, row, now);
    }
    return true;
}

static double cost_in_self(const struct row *row, const struct marker_cost *cost)
{
    const struct region *region = row->region;
    bool is_function = region->name && LOAD(region->name->is_function);
    double sum = (double)LOAD(region->entries) * (is_function ? cost->call_inside : cost->inside) +
                 row->inner_calls * cost->call_outside +
                 (double)LOAD(region->rowless_calls) * cost->rowless_call +
                 row->inner_pairs * cost->outside + row->inner_words * cost->per_word +
                 (double)LOAD(region->rowless_markers) * (cost->inside + cost->outside) / 2 +
                 (double)LOAD(region->slow_begins) * cost->slow_begin +
                 (double)LOAD(region->slow_ends) * cost->slow_end;
    return MAX(sum, 0);
}

static void compensate(const struct schedule *schedule, struct row *row,
                       const struct marker_cost costs[])
{
    uint64_t *slots = row->self.slots;
    for (size_t i = 0; i < schedule->group_count; i++) {
        const struct schedule_group *group = &schedule->groups[i];
        /* A group saw only the markers that ran during its turns. */
        double share = 1;
        if (group->hardware && slots[group->first_slot + GROUP_MISSED_NS]) {
            double running = (double)slots[group->first_slot + GROUP_RUNNING_NS];
            share = running / (running + (double)slots[group->first_slot + GROUP_MISSED_NS]);
        }
        for (size_t j = 0; j < group->size; j++) {
            size_t slot = group->members[j].slot;
            uint64_t cost = (uint64_t)(2 * share * cost_in_self(row, &costs[slot]) + 1) / 2;
            if (group->members[j].counts_markers)
                slots[slot] -= MIN(cost, slots[slot]);
        }
    }
}

/* By now the row holds its children's sums, with their time in self.time_ns. */
static void total_row(const struct snapshot *snapshot, struct row *row,
                      const struct marker_costs *costs)
{
    int64_t children_ns = row->self.time_ns;
    row->total.time_ns = MAX(row->total.time_ns, children_ns);
    row->self.time_ns = row->total.time_ns - children_ns;
    uint64_t *self = row->self.slots;
    self[SLOT_OFF_CPU_NS] = MIN(self[SLOT_OFF_CPU_NS], (uint64_t)row->self.time_ns);
    if (costs->slots)
        compensate(snapshot->schedule, row, costs->slots);
    for (size_t slot = 0; slot < snapshot->schedule->slot_count; slot++)
        row->total.slots[slot] += self[slot];

    double marker_ticks =
        cost_in_self(row, &costs->ticks) + (double)LOAD(row->region->reading_ticks);
    int64_t marker_ns = to_ns(snapshot, marker_ticks);
    row->overhead_ns += MIN(marker_ns, row->self.time_ns);
}

static void add_to_parent(const struct snapshot *snapshot, struct row *row)
{
    struct row *parent = row->parent;
    row->next_sibling = parent->first_child;
    parent->first_child = row;
    parent->self.time_ns += row->total.time_ns;
    parent->overhead_ns += row->overhead_ns;
    double pairs = (double)LOAD(row->region->entries);
    if (LOAD(row->region->name->is_function)) {
        parent->inner_calls += pairs;
    } else {
        parent->inner_pairs += pairs;
        parent->inner_words += pairs * row->region->name->last_word;
    }
    for (size_t slot = 0; slot < snapshot->schedule->slot_count; slot++)
        parent->total.slots[slot] += row->total.slots[slot];
}

/* Past its parent's end, and so no part of the parent's totals. */
static void add_overlap(const struct snapshot *snapshot, struct row *row)
{
    const struct crossing *crossing = LOAD_ACQUIRE(row->region->crossing);
    if (!crossing)
        return;
    if (LOAD(crossing->unclosed_calls))
        row->notes |= NOTE_BIT(NOTE_UNCLOSED);
    row->total.time_ns += to_ns(snapshot, (double)LOAD(crossing->extra_ticks));
    for (size_t slot = 0; slot < snapshot->schedule->slot_count; slot++)
        row->total.slots[slot] += LOAD(crossing->slots[slot]);
}

void snapshot_total(struct snapshot *snapshot, const struct marker_costs *costs)
{
    for (size_t i = snapshot->row_count; i-- > 0;) {
        struct row *row = &snapshot->rows[i];
        if (row->calls == 0 &&
            !(row->notes & NOTE_BIT(NOTE_TEAM))) /* its first begin is under way */
            continue;
        total_row(snapshot, row, costs);
        if (row->parent)
            add_to_parent(snapshot, row);
        add_overlap(snapshot, row);
        row->max_ns = MIN(row->max_ns, row->total.time_ns);
        row->min_ns = MIN(row->min_ns, row->max_ns);
    }
}
