/* An arena made of malloc() blocks, so that ASan sees where each one ends. */
#include <stdlib.h>

#include "base/arena.h"

struct arena_chunk {
    struct arena_chunk *older;
    void *block;
};

void *arena_try_alloc(struct arena *arena, size_t size)
{
    if (arena->source)
        return arena->source(size);
    struct arena_chunk *chunk = malloc(sizeof(*chunk));
    *chunk = (struct arena_chunk){arena->newest, calloc(1, size)};
    arena->newest = chunk;
    return chunk->block;
}

struct arena_mark arena_mark(const struct arena *arena)
{
    return (struct arena_mark){arena->newest, 0};
}

void arena_rewind(struct arena *arena, struct arena_mark mark)
{
    while (arena->newest != mark.chunk) {
        struct arena_chunk *chunk = arena->newest;
        arena->newest = chunk->older;
        free(chunk->block);
        free(chunk);
    }
}

void arena_release(struct arena *arena)
{
    arena_rewind(arena, (struct arena_mark){0});
}
