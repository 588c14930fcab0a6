/* The words of the `notes` column. */
#pragma once

#include "base/arena.h"
#include "regions/note.h"

/* In a report's CSV, this and a column's name make the note for a sum that lacks some rows. */
#define NOTE_PARTIAL_PREFIX "partial="

extern const char *const note_meanings[NOTE_COUNT];

/* Words from a later version are passed over. */
note_set notes_parse(const char *words);
const char *notes_spell(struct arena *arena, note_set notes);
const char *notes_add_partial(struct arena *arena, const char *words, const char *column);
bool notes_say_partial(const char *words, const char *column);
