/* The sums of the amounts that were added to a region, as a list in the store. */
#pragma once

#include "regions/tree.h"

/*
 * Only one writer ever changes a sum, so a list may have a key more than once: for each spelling
 * of its name, and for the signal handlers that interrupt a marker.
 */
struct value_sum {
    struct value_sum *next;
    uint64_t key;
    double sum;
    uint64_t unknown; /* how many amounts are not in the sum, which is then of no use */
    uint8_t is_for_handlers;

    /* For REGION_ADD to find it again. */
    const struct name *name;
    const struct region *region;
    struct value_sum *next_guess; /* what the thread added to after this, last time */
    struct value_sum *in_thread;  /* see tree.values */
};

/* The sum that neither a name nor a handler has for its own, or NULL. */
ALWAYS_INLINE struct value_sum *values_find(struct value_sum *list, uint64_t key)
{
    while (list && (list->key != key || list->name || list->is_for_handlers))
        list = list->next;
    return list;
}

/* Puts a sum, which has its key, at the head of a list. A signal handler may interrupt it. */
void values_push(struct value_sum **list, struct value_sum *value);
/* These return NULL when memory runs out, and the tree's values are then all absent. */
struct value_sum *values_allocate(struct tree *tree, uint64_t key);
struct value_sum *values_find_or_add(struct tree *tree, struct value_sum **list, uint64_t key);

/* Adds one list to another, or with a `sign` of -1 subtracts it. */
void values_add_all(struct tree *tree, struct value_sum **sums, const struct value_sum *parts,
                    int sign);
void values_clear(struct value_sum *list);

ALWAYS_INLINE void value_add(struct value_sum *value, double amount)
{
    double sum = value->sum + amount;
#if defined(__SANITIZE_THREAD__) || defined(__clang__)
    __atomic_store(&value->sum, &sum, __ATOMIC_RELAXED); /* their STORE() takes no double */
#else
    STORE(value->sum, sum);
#endif
}
