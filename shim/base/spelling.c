#include "base/spelling.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "base/hash_table.h"

enum { LONGEST_COMPARED = 127, LONGEST_QUOTED = 100, MOST_SLIPS = 4 };

uint64_t word_hash(const char *word)
{
    uint64_t hash = 0;
    for (; *word; word++)
        hash = hash_mix(hash, (unsigned char)lower_case(*word));
    return hash;
}

const char *word_after(const char *word, const char *prefix)
{
    for (; *prefix; word++, prefix++) {
        if (lower_case(*word) != lower_case(*prefix))
            return NULL;
    }
    return word;
}

bool same_word(const char *one, const char *other)
{
    const char *rest = word_after(one, other);
    return rest && !*rest;
}

bool word_ends_with(const char *word, const char *suffix)
{
    size_t length = strlen(word);
    return length >= strlen(suffix) && same_word(word + length - strlen(suffix), suffix);
}

char *word_in_lower_case(struct arena *arena, const char *word)
{
    char *copy = arena_strdup(arena, word);
    for (char *at = copy; *at; at++)
        *at = lower_case(*at);
    return copy;
}

char *word_trimmed(struct arena *arena, const char *text, size_t length)
{
    for (; length > 0 && strchr(BLANKS, *text); length--)
        text++;
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    return arena_strndup(arena, text, length);
}

const char *word_quoted(struct arena *arena, const char *word)
{
    bool cut = strnlen(word, LONGEST_QUOTED + 1) > LONGEST_QUOTED;
    return arena_printf(arena, "'%.*s%s'", LONGEST_QUOTED, word, cut ? "..." : "");
}

const char *comma_list_add(struct arena *arena, const char *list, const char *item)
{
    return list ? arena_printf(arena, "%s, %s", list, item) : item;
}

/* Mixing up - and _ is no slip worth counting. */
static bool alike(char one, char other)
{
    return (one == '-' ? '_' : lower_case(one)) == (other == '-' ? '_' : lower_case(other));
}

size_t spelling_distance(const char *one, const char *other, size_t limit)
{
    size_t height = strnlen(one, LONGEST_COMPARED + 1);
    size_t width = strnlen(other, LONGEST_COMPARED + 1);
    if (MAX(height, width) > MIN(LONGEST_COMPARED, MIN(height, width) + limit))
        return limit + 1;
    uint8_t rows[3][LONGEST_COMPARED + 1] = {0};
    for (size_t j = 0; j <= width; j++)
        rows[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= height; i++) {
        uint8_t *row = rows[i % 3];
        const uint8_t *above = rows[(i + 2) % 3];
        size_t best = row[0] = (uint8_t)i;
        for (size_t j = 1; j <= width; j++) {
            int cost =
                MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !alike(one[i - 1], other[j - 1]));
            if (i > 1 && j > 1 && alike(one[i - 1], other[j - 2]) &&
                alike(one[i - 2], other[j - 1]))
                cost = MIN(cost, rows[(i + 1) % 3][j - 2] + 1);
            row[j] = (uint8_t)cost;
            best = MIN(best, row[j]);
        }
        if (best > limit)
            return limit + 1;
    }
    return MIN(rows[height % 3][width], limit + 1);
}

void spelling_offer(struct spelling *spelling, const char *valid)
{
    if (spelling->nearest && spelling->distance == 0)
        return;
    size_t length = strnlen(spelling->typed, LONGEST_COMPARED);
    size_t most_slips = spelling->most_slips ? spelling->most_slips : MOST_SLIPS;
    size_t limit = spelling->nearest ? spelling->distance - 1 : MIN(length / 3, most_slips);
    size_t distance = spelling_distance(spelling->typed, valid, limit);
    if (distance <= limit) {
        spelling->nearest = valid;
        spelling->distance = distance;
    }
}

const char *spelling_hint(struct arena *arena, const struct spelling *spelling)
{
    return spelling->nearest ? arena_printf(arena, "; did you mean '%s'?", spelling->nearest) : "";
}
