#include "regions/name.h"

#include <endian.h>

struct name_key name_key_of(const char *text)
{
    text = name_or_unnamed(text);
    size_t length = strlen(text);
    return (struct name_key){text, length, hash_bytes(text, length)};
}

struct name *name_find(const struct hash_table *names, const struct name_key *key)
{
    for (struct hash_link *link = hash_table_chain(names, key->hash); link; link = link->next) {
        struct name *name = CONTAINER_OF(link, struct name, link);
        if (link->hash == key->hash && strcmp(name_text(name), key->text) == 0)
            return name;
    }
    return NULL;
}

struct name *name_add(struct hash_table *names, struct arena *arena, const struct name_key *key)
{
    size_t last_word = key->length / sizeof(uint64_t);
    size_t padded = (last_word + 1) * sizeof(uint64_t);
    struct name *name = arena_try_alloc(arena, sizeof(*name) + padded);
    if (!name)
        return NULL;
    memcpy(name->words, key->text, key->length);
    name->last_mask = le64toh(UINT64_MAX >> 8 * (padded - key->length - 1));
    name->last_word = (uint16_t)last_word;
    name->last_offset = SMALLEST_PAGE - (int32_t)padded;
    hash_table_add(names, arena, &name->link, key->hash);
    return name;
}
