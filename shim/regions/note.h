/* The words of the `notes` column: see docs/results.md. */
#pragma once

#include <stdint.h>

enum note {
    /* A region keeps these in one byte. */
    NOTE_UNCLOSED,
    NOTE_OVERLAP,
    NOTE_LIMIT,
    NOTE_DROPPED,
    NOTE_INHERITED,
    NOTE_TEAM,
    NOTE_SANDBOX,
    NOTE_SUSPENDED,
    /* Added when a result is written. */
    NOTE_OPEN,
    NOTE_CHECKPOINT,
    NOTE_RUSAGE,
    NOTE_LOST,
    NOTE_EARLY,
    NOTE_STALE,
    NOTE_FOLDED,
    NOTE_UNSEEN,
    NOTE_MISSED,
    NOTE_SMALL,
    NOTE_SHARED,
    NOTE_BLENDED,
    NOTE_SHORT,
    NOTE_UNSHARED,
    /* Added by the command. */
    NOTE_UNMATCHED,
    NOTE_DIFFERS,
    NOTE_OVERHEAD,
    NOTE_INCOMPLETE,
    NOTE_NEGATIVE,
    NOTE_ESTIMATED,
    NOTE_MIXED,
    NOTE_FAILED,
    NOTE_COUNT
};

typedef uint32_t note_set;
_Static_assert(NOTE_COUNT <= 8 * sizeof(note_set), "a note_set has a bit for each note");
#define NOTE_BIT(note) ((note_set)1 << (note))

const char *note_word(enum note note);
