#include "cli/read/notes.h"

#include <string.h>

#include "store/value_names.h"

const char *const note_meanings[NOTE_COUNT] = {
    [NOTE_OPEN] = "still running in some thread when the process ended, or at a checkpoint, and "
                  "counted up to then",
    [NOTE_CHECKPOINT] = "from a result written while the process ran",
    [NOTE_UNCLOSED] = "a call had no end marker, and ended with the region around it "
                      "or with its thread",
    [NOTE_OVERLAP] = "crossed with a region around it: totals run to its own end, "
                     "self values do not",
    [NOTE_LIMIT] = "regions inside it were past a limit, and count as its own work",
    [NOTE_DROPPED] = "a signal handler's markers interrupted another marker, and "
                     "count as this region's own work",
    [NOTE_RUSAGE] = "perf counters were refused or lost, so page faults come from "
                    "getrusage and include the kernel's",
    [NOTE_LOST] = "a thread had no counter for some events: it died in its first moments, "
                  "descriptors ran out, or the program closed them; or an MPI call's bytes, or an "
                  "amount of REGION_ADD, could not be known",
    [NOTE_INHERITED] = "open at fork; the child's row holds its own part alone",
    [NOTE_TEAM] = "includes time of OpenMP threads that is no call of it",
    [NOTE_SUSPENDED] = "in a coroutine: it holds the stretches in which it ran, and a call counts "
                       "where it began",
    [NOTE_MISSED] = "some calls of this function may not have been seen; 'Not measured' says why",
    [NOTE_SMALL] = "a function too small to time: a call takes little longer than measuring it",
    [NOTE_EARLY] = "ran before regionstat had started, when events that need libpfm4 "
                   "cannot be counted",
    [NOTE_SANDBOX] = "a seccomp filter forbade reading the counts that are empty; in seccomp's "
                     "strict mode, later markers were not measured either",
    [NOTE_STALE] = "a thread was gone before it could be read in full, so some of its counts are "
                   "those of the last checkpoint",
    [NOTE_FOLDED] =
        "ended threads past the limit were summed by name, so the least and the most "
        "in one thread may lie further apart; 'regionstat run --threads all' keeps each",
    [NOTE_UNSEEN] = "includes threads that were started behind regionstat's back, as by a raw "
                    "clone; they have no time, and no counts but the kernel's own",
    [NOTE_SHARED] = "its socket events are a share, by CPU time, of what the whole socket counted",
    [NOTE_BLENDED] = "its calls are shorter than the time between two readings of the socket "
                     "events, so its rates are also those of the regions around it",
    [NOTE_SHORT] = "it took under 20 ms in a process, which is too short for socket events; "
                   "its share is in the region around it",
    [NOTE_UNSHARED] =
        "its socket events are empty, as the recorder was gone or could not open "
        "them, or read them too late to tell this region's part of an interval, or as "
        "it overlaps another region",
    [NOTE_UNMATCHED] = "a pass of --exact never reached it in some thread, which "
                       "therefore lacks that pass's counts",
    [NOTE_DIFFERS] = "the passes of --exact did different work here, so take care in "
                     "comparing one event with another",
    [NOTE_OVERHEAD] = "most of its time is the markers' own cost; mark a larger "
                      "piece of work",
    [NOTE_INCOMPLETE] = "summed from a run that had results missing or unfinished, or that failed",
    [NOTE_ESTIMATED] =
        "its elapsed time (~) rests on a guess at which threads ran side by side, as "
        "the results do not say when each began",
    [NOTE_MIXED] = "summed from more than one launch",
    [NOTE_FAILED] = "a process of this program ended with a failure status",
    [NOTE_NEGATIVE] = "a difference of events is below 0: its parts were scaled apart, or "
                      "one does not hold the other",
};

static bool has_word(const char *words, const char *prefix, const char *rest)
{
    size_t prefix_length = strlen(prefix);
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == prefix_length + strlen(rest) &&
            strncasecmp(words, prefix, prefix_length) == 0 &&
            strncasecmp(words + prefix_length, rest, length - prefix_length) == 0)
            return true;
        words += length + strspn(words + length, " ");
    }
    return false;
}

note_set notes_parse(const char *words)
{
    note_set notes = 0;
    for (enum note note = 0; *words && note < NOTE_COUNT; note++) {
        if (has_word(words, note_word(note), ""))
            notes |= NOTE_BIT(note);
    }
    return notes;
}

const char *notes_spell(struct arena *arena, note_set notes)
{
    const char *words = "";
    for (enum note note = 0; note < NOTE_COUNT; note++) {
        if (notes & NOTE_BIT(note))
            words = arena_printf(arena, "%s%s%s", words, *words ? " " : "", note_word(note));
    }
    return words;
}

/* A value's name may hold spaces, which would end the word. */
static const char *as_one_word(char word[VALUE_COLUMN_SIZE], const char *column)
{
    struct text text = text_in(word, VALUE_COLUMN_SIZE);
    text_add_printable(&text, column, " ");
    return text_string(&text);
}

const char *notes_add_partial(struct arena *arena, const char *words, const char *column)
{
    char word[VALUE_COLUMN_SIZE];
    return arena_join(
        arena, STRINGS(words, *words ? " " : "", NOTE_PARTIAL_PREFIX, as_one_word(word, column)));
}

bool notes_say_partial(const char *words, const char *column)
{
    char word[VALUE_COLUMN_SIZE];
    return strcasestr(words, NOTE_PARTIAL_PREFIX) &&
           has_word(words, NOTE_PARTIAL_PREFIX, as_one_word(word, column));
}
