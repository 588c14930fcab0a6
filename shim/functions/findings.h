/*
 * What examining a library found, handed down to the programs that a process starts. Searching
 * libc costs about as much as all else in a short process, and a build starts thousands.
 */
#pragma once

#include <link.h>

#include "functions/object.h"

enum { FINDINGS_MOST_PATTERNS = 64 };

/* About one library, from before it is examined until after. */
struct inquiry {
    const struct selection_request *request;
    uint64_t key; /* 0 if nothing is handed down of this one */
    size_t matches_before[FINDINGS_MOST_PATTERNS];
};

/* Both from the constructor. Findings are recalled and noted only between the two. */
void findings_inherit(struct arena *scratch, const struct selection_request *request);
void findings_hand_down(struct arena *lasting);
/* In place of the second, if `scratch` has gone before it. */
void findings_abandon(void);

void findings_inquire(struct inquiry *inquiry, const struct object *object,
                      const struct selection_request *request);
/* Fills `object` in and counts its matches, without opening its file; or returns false. */
bool findings_recall(struct arena *scratch, const struct inquiry *inquiry, struct object *object);
/* For an object that has been examined, and is not yet patched. */
void findings_note(const struct inquiry *inquiry, const struct object *object);
