/* Input for the seeded property tests. */
#pragma once

#include "base/arena.h"
#include "check.h"

#define RANDOM_OF(array) ((array)[random_below(COUNT_OF(array))])

/* Up to `most` of the pieces, joined. */
static inline const char *random_text(struct arena *arena, const char *const pieces[], size_t count,
                                      uint32_t most)
{
    const char *text = "";
    for (uint32_t left = 1 + random_below(most); left > 0; left--)
        text = arena_printf(arena, "%s%s", text, pieces[random_below((uint32_t)count)]);
    return text;
}
