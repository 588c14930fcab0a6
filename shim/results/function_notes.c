#include "results/function_notes.h"

/* A first call is slow, so a few say nothing of a function's size. */
enum { FEWEST_CALLS = 100, SMALL_IN_CALL_COSTS = 2 };

struct hash_table function_notes_omitted(struct arena *arena, const struct result_info *info)
{
    struct hash_table omitted = {0};
    for (size_t i = 0; i < info->omission_count; i++) {
        const char *name = info->omissions[i].name;
        hash_table_add_once(&omitted, arena, hash_bytes(name, strcspn(name, "@")));
    }
    return omitted;
}

static bool is_small(const struct row *row, double call_cost_ns)
{
    double own_ns =
        (double)(row->total.time_ns - row->overhead_ns) - (double)row->total.slots[SLOT_OFF_CPU_NS];
    return row->calls >= FEWEST_CALLS &&
           own_ns < SMALL_IN_CALL_COSTS * call_cost_ns * (double)row->calls;
}

void function_notes_add(struct snapshot *snapshot, const struct hash_table *omitted,
                        const struct marker_cost costs[])
{
    if (!snapshot->has_functions)
        return;
    const struct marker_cost *time = costs ? &costs[snapshot->layout->slot_count] : NULL;
    for (struct row *row = snapshot->rows + 1; row < snapshot->rows + snapshot->row_count; row++) {
        if (!row->name->is_function)
            continue;
        const char *name = name_text(row->name);
        if (omitted->count > 0 && hash_table_has(omitted, hash_bytes(name, strlen(name))))
            row->notes |= NOTE_BIT(NOTE_MISSED);
        if (time && is_small(row, (time->call_inside + time->call_outside) * snapshot->ns_per_tick))
            row->notes |= NOTE_BIT(NOTE_SMALL);
    }
}
