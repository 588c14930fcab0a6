#include "regions/note.h"

const char *note_word(enum note note)
{
    static const char words[NOTE_COUNT][sizeof("checkpoint")] = {
        [NOTE_UNCLOSED] = "unclosed",   [NOTE_OVERLAP] = "overlap",
        [NOTE_LIMIT] = "limit",         [NOTE_DROPPED] = "dropped",
        [NOTE_INHERITED] = "inherited", [NOTE_TEAM] = "team",
        [NOTE_SANDBOX] = "sandbox",     [NOTE_SUSPENDED] = "suspended",
        [NOTE_OPEN] = "open",           [NOTE_CHECKPOINT] = "checkpoint",
        [NOTE_RUSAGE] = "rusage",       [NOTE_LOST] = "lost",
        [NOTE_EARLY] = "early",         [NOTE_STALE] = "stale",
        [NOTE_FOLDED] = "folded",       [NOTE_UNSEEN] = "unseen",
        [NOTE_MISSED] = "missed",       [NOTE_SMALL] = "small",
        [NOTE_SHARED] = "shared",       [NOTE_BLENDED] = "blended",
        [NOTE_SHORT] = "short",         [NOTE_UNSHARED] = "unshared",
        [NOTE_UNMATCHED] = "unmatched", [NOTE_DIFFERS] = "differs",
        [NOTE_OVERHEAD] = "overhead",   [NOTE_INCOMPLETE] = "incomplete",
        [NOTE_NEGATIVE] = "negative",   [NOTE_ESTIMATED] = "estimated",
        [NOTE_MIXED] = "mixed",         [NOTE_FAILED] = "failed",
    };
    return words[note];
}
