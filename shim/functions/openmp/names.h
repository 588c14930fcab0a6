/* Names that are the same in every process of a program, and whichever compiler built it. */
#pragma once

#include "base/arena.h"
#include "functions/openmp/constructs.h"

#define UNKNOWN_CONSTRUCT "(parallel)"

struct construct_name {
    const char *function; /* or NULL */
    const char *name;     /* NULL only for a construct without a body */
};

/* `outer` is the function of the construct around this one, or NULL. */
struct construct_name name_construct(struct arena *arena, struct construct_origin origin,
                                     const char *outer);
