#include "cli/read/name_index.h"

#include "base/spelling.h"

struct entry {
    struct hash_link link;
    const char *name;
    size_t place;
};

size_t name_index_find(const struct name_index *index, const char *name)
{
    uint64_t hash = word_hash(name);
    for (struct hash_link *link = hash_table_chain(&index->table, hash); link; link = link->next) {
        const struct entry *entry = (const struct entry *)link;
        if (link->hash == hash && strcasecmp(entry->name, name) == 0)
            return entry->place;
    }
    return NO_PLACE;
}

bool name_index_add(struct name_index *index, struct arena *arena, const char *name, size_t place)
{
    if (name_index_find(index, name) != NO_PLACE)
        return false;
    struct entry *entry = arena_alloc(arena, sizeof(*entry));
    *entry = (struct entry){.name = name, .place = place};
    hash_table_add(&index->table, arena, &entry->link, word_hash(name));
    return true;
}
