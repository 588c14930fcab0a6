/*
 * A store as its reader sees it. The process may be writing it, may have scribbled over it, and may
 * mean harm, so every pointer is checked and every value is read once.
 */
#pragma once

#include "store/records.h"

struct store_view {
    struct store_header *header;
    /* In the recorder, the file is mapped whole from the header on. Otherwise this is 0. */
    size_t mapped;
    size_t file_size;
    size_t last_segment; /* that a pointer was found in */
    bool lacks_memory;   /* a read has failed as no more could be mapped */
};

/* For the recorder. Returns false unless the descriptor is a sealed store's. */
bool store_view_open(struct store_view *view, int fd);
/* Instead of that: tells the process that it has no recorder. This takes no memory. */
void store_view_refuse(int fd);
/* Unmaps what a read can map again. */
void store_view_shrink(struct store_view *view);
void store_view_close(struct store_view *view);

/*
 * Copies from the process's `pointer`, in words that are never half written. Returns false if that
 * is not in the store. A call may move `header`.
 */
bool store_view_read(struct store_view *view, const void *pointer, void *copy, size_t size);
/* Does nothing if the word is not in the store. */
void store_view_write(struct store_view *view, const uint64_t *pointer, uint64_t value);
void store_view_read_header(const struct store_view *view, struct store_header *copy);
/* store_view_read() into new memory, for `count` items. */
void *store_view_copy(struct store_view *view, struct arena *arena, const void *pointer,
                      size_t count, size_t item_size);
/* No list in the store has more items of this size. */
size_t store_view_limit(const struct store_view *view, size_t item_size);
