#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/say.h"
#include "base/system_call.h"

enum {
    FIRST_SOURCED_CHUNK = 2 << 10,
    FIRST_CHUNK = 64 << 10,
    LARGEST_CHUNK = 16 << 20,
    HUGE_BLOCK = 4 << 20, /* whose small pages would take longer to fault in than to fill */
    FIRST_CAPACITY = 4
};

struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
    size_t used;
};

static void *chunk_take(struct arena_chunk *chunk, size_t size)
{
    size_t used = LOAD(chunk->used);
    while (size <= chunk->size - used) {
        if (__atomic_compare_exchange_n(&chunk->used, &used, used + size, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return (char *)chunk + used;
    }
    return NULL;
}

static struct arena_chunk *new_chunk(struct arena *arena, size_t last_size, size_t needed)
{
    struct arena_chunk *chunk = arena->spare;
    if (chunk && chunk->size - CACHE_LINE >= needed) {
        arena->spare = chunk->older;
        return chunk;
    }
    size_t size = arena->source ? MIN(MAX(2 * last_size, FIRST_SOURCED_CHUNK), FIRST_CHUNK)
                                : MIN(MAX(2 * last_size, FIRST_CHUNK), LARGEST_CHUNK);
    size = MAX(size, needed + CACHE_LINE);
    chunk = arena->source
                ? arena->source(size)
                : memory_map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (!chunk)
        return NULL;
    if (arena->thread_data)
        system_call(SYS_madvise, chunk, size, MADV_WIPEONFORK);
    else if (!arena->source && needed >= HUGE_BLOCK)
        system_call(SYS_madvise, chunk, size, MADV_HUGEPAGE);
    chunk->size = size;
    return chunk;
}

static bool arena_add_chunk(struct arena *arena, struct arena_chunk *full, size_t needed)
{
    struct arena_chunk *chunk = new_chunk(arena, full ? full->size : 0, needed);
    if (!chunk)
        return false;
    chunk->older = full;
    chunk->used = CACHE_LINE;
    if (!__atomic_compare_exchange_n(&arena->newest, &full, chunk, false, __ATOMIC_RELEASE,
                                     __ATOMIC_RELAXED) &&
        !arena->source)
        memory_unmap(chunk, chunk->size); /* another thread added one first */
    return true;
}

bool arena_reserve(struct arena *arena, size_t size)
{
    struct arena_chunk *chunk = LOAD_ACQUIRE(arena->newest);
    return (chunk && chunk->size - LOAD(chunk->used) >= size) ||
           arena_add_chunk(arena, chunk, size);
}

void *arena_try_alloc(struct arena *arena, size_t size)
{
    if (size > PTRDIFF_MAX)
        return NULL;
    size_t alignment = arena->thread_data || arena->source ? CACHE_LINE : _Alignof(max_align_t);
    size = (size + alignment - 1) & ~(alignment - 1);
    for (;;) {
        struct arena_chunk *chunk = LOAD_ACQUIRE(arena->newest);
        void *block = chunk ? chunk_take(chunk, size) : NULL;
        if (block || !arena_add_chunk(arena, chunk, size))
            return block;
    }
}

void *arena_try_alloc_touched(struct arena *arena, size_t size)
{
    void *block = arena_try_alloc(arena, size);
    if (block)
        explicit_bzero(block, size);
    return block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    void *block = arena_try_alloc(arena, size);
    if (block)
        return block;
    if (arena->escape)
        longjmp(*arena->escape, 1);
    SAY("out of memory");
    _exit(EXIT_NOT_STARTED);
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_join(struct arena *arena, const char *const strings[])
{
    size_t size = 1;
    for (size_t i = 0; strings[i]; i++)
        size += strlen(strings[i]);
    struct text joined = text_in(arena_alloc(arena, size), size);
    text_add_all(&joined, strings);
    return joined.data;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = (size_t)MAX(length, 0) + 1;
    char *text = arena_alloc(arena, size);
    (void)vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    if (count == 0)
        return arena_alloc(arena, FIRST_CAPACITY * item_size);
    if (count < FIRST_CAPACITY || !powerof2(count))
        return items;
    return memcpy(arena_alloc(arena, 2 * count * item_size), items, count * item_size);
}

struct arena_mark arena_mark(const struct arena *arena)
{
    return (struct arena_mark){arena->newest, arena->newest ? arena->newest->used : 0};
}

void arena_rewind(struct arena *arena, struct arena_mark mark)
{
    for (struct arena_chunk *chunk; (chunk = arena->newest);) {
        size_t kept = chunk == mark.chunk ? mark.used : CACHE_LINE;
        memset((char *)chunk + kept, 0, chunk->used - kept);
        chunk->used = kept;
        if (chunk == mark.chunk)
            return;
        arena->newest = chunk->older;
        chunk->older = arena->spare;
        arena->spare = chunk;
    }
}

static void unmap_all(struct arena_chunk **list)
{
    for (struct arena_chunk *chunk; (chunk = *list);) {
        *list = chunk->older;
        memory_unmap(chunk, chunk->size);
    }
}

void arena_release(struct arena *arena)
{
    unmap_all(&arena->newest);
    unmap_all(&arena->spare);
}
