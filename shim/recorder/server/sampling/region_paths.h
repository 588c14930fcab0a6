/* The call paths of one process that have samples. They outlast the regions, which may be folded.
 */
#pragma once

#include "base/text.h"
#include "store/view.h"

struct region_path {
    struct hash_link link;
    const struct region_path *parent; /* NULL for the thread's own row */
    const char *name;
};

/* Set `store`, and leave the rest zeroed. */
struct region_paths {
    struct store_view *store;
    struct arena arena;
    struct hash_table known;
    struct region_path root;
};

/* These take the process's own pointers, and give NULL if they lead to no tree. */
const struct region_path *region_paths_find(struct region_paths *paths,
                                            const struct region *region);
const struct region_path *region_paths_innermost(struct region_paths *paths,
                                                 const struct region *newest);

/* As a result's `path` column has it. */
const char *region_path_spell(struct arena *arena, const struct region_path *path);
