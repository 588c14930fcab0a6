/* The words of the `notes` column. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

enum note {
    NOTE_OPEN,
    NOTE_CHECKPOINT,
    NOTE_UNCLOSED,
    NOTE_OVERLAP,
    NOTE_LIMIT,
    NOTE_DROPPED,
    NOTE_RUSAGE,
    NOTE_LOST,
    NOTE_INHERITED,
    NOTE_EARLY,
    NOTE_UNMATCHED,
    NOTE_DIFFERS,
    NOTE_OVERHEAD,
    NOTE_INCOMPLETE,
    NOTE_COUNT
};

typedef uint32_t note_set;
#define NOTE_BIT(note) ((note_set)1 << (note))

/* In a report's CSV, this and a column's name make the note for a sum that lacks some rows. */
#define NOTE_PARTIAL_PREFIX "partial="

struct note_text {
    const char *word;
    const char *meaning;
};
extern const struct note_text note_texts[NOTE_COUNT];

/* Words from a later version are passed over. */
note_set notes_parse(const char *words);
const char *notes_spell(struct arena *arena, note_set notes);
bool notes_say_partial(const char *words, const char *column);
