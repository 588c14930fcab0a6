#include "base/hash_table.h"

enum { LONGEST_SINGLE_CHAIN = 4, FIRST_BUCKETS = 16, MOVED_PER_ADDITION = 8 };

static void push(struct hash_link **chain, struct hash_link *link)
{
    link->next = *chain;
    *chain = link;
}

static void move_chain(struct hash_table *table, struct hash_link *link)
{
    for (struct hash_link *next; link; link = next) {
        next = link->next;
        push(&table->buckets[link->hash & table->mask], link);
    }
}

/* Its new buckets are touched now, and not by a lookup at some region's expense. */
static void move_bucket(struct hash_table *table, uint32_t old)
{
    for (size_t new = old; new <= table->mask; new += (table->mask + 1) / HASH_TABLE_GROWTH)
        table->buckets[new] = NULL;
    move_chain(table, table->old_buckets[old]);
}

static void hash_table_grow(struct hash_table *table, struct arena *arena)
{
    uint32_t size = table->mask ? HASH_TABLE_GROWTH * (table->mask + 1) : FIRST_BUCKETS;
    struct hash_link **buckets = arena_try_alloc(arena, size * sizeof(struct hash_link *));
    if (!buckets)
        return;
    struct hash_table old = *table;
    *table = (struct hash_table){.buckets = buckets, .mask = size - 1, .count = old.count};
    if (old.mask) {
        table->old_buckets = old.buckets;
        table->unmoved = old.mask + 1;
    } else {
        move_chain(table, old.chain);
    }
}

void hash_table_add(struct hash_table *table, struct arena *arena, struct hash_link *link,
                    uint64_t hash)
{
    if (table->count >= LONGEST_SINGLE_CHAIN && table->count > table->mask / 2 && !table->unmoved)
        hash_table_grow(table, arena);
    for (int moved = 0; moved < MOVED_PER_ADDITION && table->unmoved > 0; moved++)
        move_bucket(table, --table->unmoved);
    link->hash = hash;
    push(table->mask ? hash_table_bucket(table, hash) : &table->chain, link);
    table->count++;
}

void hash_table_remove(struct hash_table *table, const struct hash_link *link)
{
    struct hash_link **at = table->mask ? hash_table_bucket(table, link->hash) : &table->chain;
    while (*at != link)
        at = &(*at)->next;
    *at = link->next;
    table->count--;
}

bool hash_table_add_once(struct hash_table *table, struct arena *arena, uint64_t hash)
{
    if (hash_table_has(table, hash))
        return false;
    hash_table_add(table, arena, arena_alloc(arena, sizeof(struct hash_link)), hash);
    return true;
}

struct hash_link *hash_table_find(const struct hash_table *table, uint64_t hash)
{
    struct hash_link *link = hash_table_chain(table, hash);
    while (link && link->hash != hash)
        link = link->next;
    return link;
}

bool hash_table_has(const struct hash_table *table, uint64_t hash)
{
    return hash_table_find(table, hash) != NULL;
}
