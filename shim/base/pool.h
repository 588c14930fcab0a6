/* Objects that one thread hands back and a later one reuses. Nothing here waits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/common.h"

struct pool_link {
    struct pool_link *next;
};

/* A zeroed struct is an empty pool. */
struct pool {
    struct pool_link *top;
    bool taking;
};

static inline void pool_give(struct pool *pool, struct pool_link *link)
{
    link->next = LOAD(pool->top);
    while (!__atomic_compare_exchange_n(&pool->top, &link->next, link, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

/* NULL if the pool is empty, or if another thread is taking: one at a time rules out ABA. */
static inline struct pool_link *pool_take(struct pool *pool)
{
    if (__atomic_test_and_set(&pool->taking, __ATOMIC_ACQUIRE))
        return NULL;
    struct pool_link *link = LOAD_ACQUIRE(pool->top);
    while (link && !__atomic_compare_exchange_n(&pool->top, &link, link->next, true,
                                                __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
        continue;
    __atomic_clear(&pool->taking, __ATOMIC_RELEASE);
    return link;
}
