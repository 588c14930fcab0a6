/* Words as people type them: ASCII letter case never matters, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define WORD_CHARACTERS LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

static inline char lower_case(char character)
{
    return (char)(character >= 'A' && character <= 'Z' ? character + ('a' - 'A') : character);
}

static inline char upper_case(char character)
{
    return (char)(character >= 'a' && character <= 'z' ? character - ('a' - 'A') : character);
}

bool same_word(const char *one, const char *other);
uint64_t word_hash(const char *word);
/* What follows `prefix` in `word`, or NULL if it starts otherwise. */
const char *word_after(const char *word, const char *prefix);
bool word_ends_with(const char *word, const char *suffix);
char *word_in_lower_case(struct arena *arena, const char *word);
/* A copy without the blanks at either end. */
char *word_trimmed(struct arena *arena, const char *text, size_t length);
/* A word in quotes for a message, cut short if it is long. */
const char *word_quoted(struct arena *arena, const char *word);
/* "LIST, ITEM" for a message. An empty list is NULL. */
const char *comma_list_add(struct arena *arena, const char *list, const char *item);

/* Insertions, deletions, changes and swaps from one word to the other; `limit` + 1 if more. */
size_t spelling_distance(const char *one, const char *other, size_t limit);

/* Start from {.typed = word}, offer each valid word, and read `nearest`: NULL if none is near. */
struct spelling {
    const char *typed;
    const char *nearest;
    size_t distance;
    size_t most_slips; /* 0 for the usual limit; a lower one is much quicker */
};

void spelling_offer(struct spelling *spelling, const char *valid);
/* "; did you mean 'NEAREST'?", or "" if no word is near. */
const char *spelling_hint(struct arena *arena, const struct spelling *spelling);
