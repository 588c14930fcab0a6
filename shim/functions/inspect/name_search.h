/*
 * Which of a table's names may hold any of some words, in any letter case. One pass over all names
 * is many times quicker than a search of each.
 */
#pragma once

#include "functions/inspect/binary.h"

enum { NAME_SEARCH_BLOCK = 16 };

struct name_search {
    const struct symbol_table *table;
    uint8_t *blocks; /* a bit for each: a name that starts in it may hold a word */
};

struct name_search name_search_start(struct arena *arena, const struct symbol_table *table);
/* Every name holds NULL. */
void name_search_add(struct name_search *search, const char *word);

/* `offset` is within the table's names. */
static inline bool name_search_may_hold(const struct name_search *search, size_t offset)
{
    return search->blocks[offset / NAME_SEARCH_BLOCK / 8] >> offset / NAME_SEARCH_BLOCK % 8 & 1;
}
