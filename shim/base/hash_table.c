#include "base/hash_table.h"

enum { LONGEST_SINGLE_CHAIN = 4, FIRST_BUCKETS = 16, GROWTH = 4 };

static void push(struct hash_link **chain, struct hash_link *link)
{
    link->next = *chain;
    *chain = link;
}

static void hash_table_grow(struct hash_table *table, struct arena *arena)
{
    uint32_t size = table->mask ? GROWTH * (table->mask + 1) : FIRST_BUCKETS;
    struct hash_link **buckets = arena_try_alloc(arena, size * sizeof(struct hash_link *));
    if (!buckets)
        return;
    for (uint64_t old = 0; old <= table->mask; old++) {
        struct hash_link *next;
        for (struct hash_link *link = hash_table_chain(table, old); link; link = next) {
            next = link->next;
            push(&buckets[link->hash & (size - 1)], link);
        }
    }
    table->buckets = buckets;
    table->mask = size - 1;
}

void hash_table_add(struct hash_table *table, struct arena *arena, struct hash_link *link,
                    uint64_t hash)
{
    if (table->count >= LONGEST_SINGLE_CHAIN && table->count > table->mask / 2)
        hash_table_grow(table, arena);
    link->hash = hash;
    push(table->mask ? &table->buckets[hash & table->mask] : &table->chain, link);
    table->count++;
}
