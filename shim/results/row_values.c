#include "results/row_values.h"

#include <math.h>

static void add_part(const struct snapshot *snapshot, struct row_value **link,
                     struct row_value part)
{
    while (*link && (*link)->key != part.key)
        link = &(*link)->next;
    if (!*link)
        (*link = arena_alloc(snapshot->arena, sizeof(**link)))->key = part.key;
    (*link)->sum += part.sum;
    (*link)->is_unknown |= part.is_unknown || !isfinite((*link)->sum);
}

bool row_values_copy(struct snapshot *snapshot, struct store_view *store, struct row_value **sums,
                     const struct value_sum *original)
{
    for (struct value_sum copy; original; original = copy.next) {
        if (++snapshot->value_count > store_view_limit(store, sizeof(copy)) ||
            !store_view_read(store, original, &copy, offsetof(struct value_sum, is_for_handlers)))
            return false;
        if (layout_has_value(snapshot->layout, copy.key))
            add_part(snapshot, sums, (struct row_value){NULL, copy.key, copy.sum, copy.unknown});
    }
    return true;
}

void row_values_add(const struct snapshot *snapshot, struct row_value **sums,
                    const struct row_value *parts)
{
    for (const struct row_value *part = parts; part; part = part->next)
        add_part(snapshot, sums, *part);
}

struct row_value row_values_find(const struct row_value *list, uint64_t key)
{
    while (list && list->key != key)
        list = list->next;
    return list ? *list : (struct row_value){0};
}
