#include "regions/values.h"

void values_push(struct value_sum **list, struct value_sum *value)
{
    value->next = LOAD(*list);
    while (!__atomic_compare_exchange_n(list, &value->next, value, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

struct value_sum *values_allocate(struct tree *tree, uint64_t key)
{
    tree->did_setup = true;
    struct value_sum *value = arena_try_alloc(tree->setting.arena, sizeof(*value));
    if (value)
        *value = (struct value_sum){.key = key};
    else
        STORE(tree->setting.rows->lacks_values, true);
    return value;
}

struct value_sum *values_find_or_add(struct tree *tree, struct value_sum **list, uint64_t key)
{
    struct value_sum *value = values_find(*list, key);
    if (!value && (value = values_allocate(tree, key)))
        values_push(list, value);
    return value;
}

void values_add_all(struct tree *tree, struct value_sum **sums, const struct value_sum *parts,
                    int sign)
{
    for (const struct value_sum *part = parts; part; part = part->next) {
        struct value_sum *value = values_find_or_add(tree, sums, part->key);
        if (!value)
            return;
        value_add(value, sign * part->sum);
        STORE(value->unknown, value->unknown + (uint64_t)sign * part->unknown);
    }
}

void values_clear(struct value_sum *list)
{
    for (struct value_sum *value = list; value; value = value->next) {
        value->sum = 0;
        value->unknown = 0;
    }
}
