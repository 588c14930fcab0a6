/* Zeroed memory straight from the kernel: no lock, no malloc, usable in a signal handler. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/common.h"

#define CACHE_LINE 64

/* A zeroed struct is an empty arena. Any thread may allocate from it. */
struct arena {
    struct arena_chunk *newest;
    /* Blocks take whole cache lines, and read as zero in a forked child. */
    bool thread_data;
    /* Gives zeroed chunks, aligned to a cache line and kept for good. If NULL, the kernel does. */
    void *(*source)(size_t size);
    struct arena_chunk *spare; /* left by arena_rewind() */
    /* Where arena_alloc() jumps when memory runs out. If NULL, it ends the process. */
    jmp_buf *escape;
};

/* Returns NULL when memory runs out. */
void *arena_try_alloc(struct arena *arena, size_t size);
/* The same, with every page touched now, and not later at a region's expense. */
void *arena_try_alloc_touched(struct arena *arena, size_t size);

/* These never return NULL: see `escape`. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
/* For the start of every process, where loading printf's code would take three page faults. */
char *arena_join(struct arena *arena, const char *const strings[]);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/* Returns `items`, or a larger copy, with room for item number `count`. Start from NULL and 0. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size);

/* Appends a zeroed item to an array that only this macro has grown, and yields its address. */
#define ARENA_PUSH(arena, items, count) \
    ((items) = arena_grow(arena, items, count, sizeof(*(items))), &(items)[(count)++])

/* For an arena that one thread uses: takes back, for reuse, all that was given out after the mark.
 */
struct arena_mark {
    struct arena_chunk *chunk;
    size_t used;
};
struct arena_mark arena_mark(const struct arena *arena);
void arena_rewind(struct arena *arena, struct arena_mark mark);

/* Makes sure that so many bytes can be given out without a system call, if it can. */
bool arena_reserve(struct arena *arena, size_t size);

void arena_release(struct arena *arena);
