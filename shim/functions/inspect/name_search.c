#include "functions/inspect/name_search.h"

#include <string.h>

enum { LOWER_CASE = 0x20 };

typedef uint8_t bytes __attribute__((vector_size(NAME_SEARCH_BLOCK), aligned(1), may_alias));
typedef uint64_t halves __attribute__((vector_size(NAME_SEARCH_BLOCK)));

static size_t size_of_blocks(const struct symbol_table *table)
{
    return table->names_size / NAME_SEARCH_BLOCK / 8 + 1;
}

struct name_search name_search_start(struct arena *arena, const struct symbol_table *table)
{
    return (struct name_search){table, arena_alloc(arena, size_of_blocks(table))};
}

/* From the name that holds byte `first` to byte `last`. Names that hold `done` are marked already.
 */
static void mark(struct name_search *search, size_t done, size_t first, size_t last)
{
    const char *names = search->table->names;
    const char *before = memrchr(names + done, '\0', first - done);
    size_t start = before ? (size_t)(before + 1 - names) : done;
    for (size_t block = start / NAME_SEARCH_BLOCK; block <= last / NAME_SEARCH_BLOCK; block++)
        search->blocks[block / 8] |= 1U << block % 8;
}

ALWAYS_INLINE bytes has_letter(const char *block, uint8_t lower_case)
{
    return (bytes)((*(const bytes *)block | LOWER_CASE) == lower_case);
}

/* Three of the word's letters stand for all. */
void name_search_add(struct name_search *search, const char *word)
{
    if (!word || !*word) {
        memset(search->blocks, UINT8_MAX, size_of_blocks(search->table));
        return;
    }
    const char *names = search->table->names;
    const size_t size = search->table->names_size;
    const size_t last = strlen(word) - 1;
    const size_t middle = last / 2;
    const uint8_t letters[] = {word[0] | LOWER_CASE, word[middle] | LOWER_CASE,
                               word[last] | LOWER_CASE};
    size_t done = 0;
    size_t at = 0;
    for (; at + last + NAME_SEARCH_BLOCK <= size; at += NAME_SEARCH_BLOCK) {
        halves found = (halves)(has_letter(names + at, letters[0]) &
                                has_letter(names + at + middle, letters[1]) &
                                has_letter(names + at + last, letters[2]));
        if (unlikely(found[0] | found[1])) {
            mark(search, done, at, at);
            done = at;
        }
    }
    mark(search, done, at, size);
}
