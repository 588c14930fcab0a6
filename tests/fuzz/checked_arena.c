/* An arena made of malloc() blocks, so that ASan sees where each one ends. */
#include <stdlib.h>

#include "base/arena.h"

struct arena_chunk {
    struct arena_chunk *older;
    void *block;
};

void *arena_try_alloc(struct arena *arena, size_t size)
{
    struct arena_chunk *chunk = malloc(sizeof(*chunk));
    *chunk = (struct arena_chunk){arena->newest, calloc(1, size)};
    arena->newest = chunk;
    return chunk->block;
}

void arena_release(struct arena *arena)
{
    while (arena->newest) {
        struct arena_chunk *chunk = arena->newest;
        arena->newest = chunk->older;
        free(chunk->block);
        free(chunk);
    }
}
