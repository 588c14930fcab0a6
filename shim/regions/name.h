/* A region's name, stored once for each thread that uses it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/hash_table.h"

enum { MAX_REGION_NAME = 16384, SMALLEST_PAGE = 4096 };

/* What OpenMP's teams have made of a name, in one thread. */
enum team_role {
    NAME_IS_CONSTRUCT = 1,
    NAME_IS_OUTLIVED = 2, /* a construct, by a marker that began in it */
    NAME_SPANS = 4,       /* such a marker */
    NAME_IS_BORROWED = 8, /* open in a worker, for the thread that started the team */
};

struct name {
    struct hash_link link;
    struct region *region; /* the one last entered under this name; if any is open, it is this */
    uint64_t last_mask;    /* the bytes of the last word up to and with the NUL */
    uint16_t last_word;
    uint8_t is_function; /* entered through a trampoline, which costs more than a marker */
    uint8_t team_roles;
    int32_t last_offset; /* from a later offset in a page, its words would cross into the next */
    uint64_t words[];
};

/* A marker's argument, measured. */
struct name_key {
    const char *text;
    size_t length;
    uint64_t hash;
};

static inline const char *name_or_unnamed(const char *text)
{
    return text && *text ? text : "(unnamed)";
}

struct name_key name_key_of(const char *text);
struct name *name_find(const struct hash_table *names, const struct name_key *key);
/* Returns NULL when memory runs out. */
struct name *name_add(struct hash_table *names, struct arena *arena, const struct name_key *key);

/* For a caller that knows the hash, and takes it for the name. */
ALWAYS_INLINE struct name *name_find_by_hash(const struct hash_table *names, uint64_t hash)
{
    struct hash_link *link = hash_table_chain(names, hash);
    while (link && link->hash != hash)
        link = link->next;
    return link ? CONTAINER_OF(link, struct name, link) : NULL;
}

static inline const char *name_text(const struct name *name)
{
    return (const char *)name->words;
}

/*
 * Compares a word at a time with no call, at a cost that depends on the length alone. It may read
 * past the end of `text` within its page; where that could cross a page, it answers false.
 */
__attribute__((no_sanitize("address", "thread"))) ALWAYS_INLINE bool
name_surely_is(const struct name *name, const char *text)
{
    typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));
    const unaligned_word *words = (const unaligned_word *)text;
    if (unlikely(!text || (int32_t)((uintptr_t)text % SMALLEST_PAGE) > name->last_offset))
        return false;
    size_t last = name->last_word;
    for (size_t i = 0; i < last; i++) {
        if (unlikely(words[i] != name->words[i]))
            return false;
    }
    return (words[last] & name->last_mask) == name->words[last];
}
