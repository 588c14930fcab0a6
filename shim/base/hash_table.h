/* A chained hash table whose entries embed their link, with buckets from an arena. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/arena.h"

struct hash_link {
    struct hash_link *next;
    uint64_t hash;
};

/* A zeroed struct is an empty table. A small one is a single chain and allocates nothing. */
struct hash_table {
    union {
        struct hash_link *chain;    /* while mask is 0 */
        struct hash_link **buckets; /* afterwards */
    };
    uint32_t mask;
    uint32_t count;
    /* It grows a few buckets at each addition, so that no marker stalls. */
    struct hash_link **old_buckets;
    uint32_t unmoved; /* the old buckets below this still hold their entries */
};

enum { HASH_TABLE_GROWTH = 4 };

ALWAYS_INLINE struct hash_link **hash_table_bucket(const struct hash_table *table, uint64_t hash)
{
    uint64_t old = hash & table->mask / HASH_TABLE_GROWTH;
    return unlikely(old < table->unmoved) ? &table->old_buckets[old]
                                          : &table->buckets[hash & table->mask];
}

/* The chain in which any entry with this hash is found. */
static inline struct hash_link *hash_table_chain(const struct hash_table *table, uint64_t hash)
{
    return table->mask ? *hash_table_bucket(table, hash) : table->chain;
}

/* Cannot fail: without memory, the chains only get longer. */
void hash_table_add(struct hash_table *table, struct arena *arena, struct hash_link *link,
                    uint64_t hash);
void hash_table_remove(struct hash_table *table, const struct hash_link *link);

/* For a table whose entries are told apart by their hash alone. NULL if there is none. */
struct hash_link *hash_table_find(const struct hash_table *table, uint64_t hash);

/* For a table that is a set of hashes. The first returns whether the hash is new. */
bool hash_table_add_once(struct hash_table *table, struct arena *arena, uint64_t hash);
bool hash_table_has(const struct hash_table *table, uint64_t hash);

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    __uint128_t product = (__uint128_t)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(const char *bytes, size_t length)
{
    uint64_t hash = hash_mix(0, length);
    uint64_t word = 0;
    if (length < sizeof(word)) {
        for (size_t i = 0; i < length; i++)
            word = word << 8 | (unsigned char)bytes[i];
        return hash_mix(hash, word);
    }
    for (size_t offset = 0; offset + sizeof(word) < length; offset += sizeof(word)) {
        memcpy(&word, bytes + offset, sizeof(word));
        hash = hash_mix(hash, word);
    }
    memcpy(&word, bytes + length - sizeof(word), sizeof(word));
    return hash_mix(hash, word);
}

/* `text` may be NULL. */
static inline uint64_t hash_add_text(uint64_t hash, const char *text)
{
    return text ? hash_mix(hash, hash_bytes(text, strlen(text))) : hash;
}
