/* Makes a store and gives out its memory. Nothing here waits, and all is async-signal-safe. */
#pragma once

#include "store/records.h"

struct store {
    struct store_header *header;
    size_t capacity;
    bool is_shared;
};

/*
 * Returns false when memory runs out. If `fd` is not NULL it gets the descriptor to hand to the
 * recorder, or -1 if the store had to be private. A forked child does not inherit the mapping.
 */
bool store_create(struct store *store, int *fd);

/* Zeroed, aligned to a cache line and never freed; NULL when memory runs out. */
void *store_alloc(struct store *store, size_t size);
void *store_copy(struct store *store, const void *bytes, size_t size);
/* Maps so many bytes ahead, for when a seccomp filter will not let the store grow. */
void store_reserve(struct store *store, size_t size);

bool store_set_layout(struct store *store, const struct slot_layout *layout);
void store_add_omission(struct store *store, const char *name, const char *reason);
void store_add_thread(struct store *store, struct thread_record *record);
