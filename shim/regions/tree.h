/* One thread's call paths, and the rules for nesting, recursion and mistaken markers. */
#pragma once

#include "regions/histogram.h"

enum { MAX_DEPTH = 4096, MAX_PATHS = 1000000, MAX_SHADOWS = 1 << 20 };

/* What outlives the thread. */
struct tree_rows {
    struct region *root;
    struct region *newest;
    uint8_t lacks_values; /* there was no memory for some sum of added amounts */
};

/* Open begins that have no row of their own: recursion, or a name past a limit. */
struct shadow {
    uint64_t name_hash;
    struct region *under;
    uint64_t repeats;
};

struct tree_setting {
    struct tree_rows *rows;
    struct arena *arena;
    size_t slot_count;
    bool has_histograms;
    /* The thread's counts so far are the first less the second. */
    const uint64_t *counted;
    const uint64_t *discarded;
};

struct tree {
    struct region *current;
    struct region **guess; /* programs repeat themselves: where the next begin's region is kept */
    struct hash_table names;
    struct hash_table paths;
    struct shadow *shadows;
    uint32_t shadow_count;
    uint32_t shadow_capacity;
    struct tree_setting setting;
    int64_t declined_ticks;         /* see tree_try_leave() */
    struct value_sum *values;       /* the whole thread's so far, for regions that cross */
    struct value_sum **value_guess; /* as `guess`, for the next amount */
    struct value_sum *first_value_guess;
    bool forgives_strays; /* regions were open at a fork, and we do not know which */
    bool did_setup;       /* it allocated or printed, which no region should be charged for */
};

/* Starts a zeroed or finished tree, whose `setting` is made. Returns false when memory runs out. */
bool tree_start(struct tree *tree, int64_t now);

/* What is known of a begin's name. */
struct tree_step {
    struct region *region; /* the child to enter, if there is one already */
    struct name *name;
    struct name_key key;
};

/* A begin in two halves, so that the clock can be read between them. The first changes nothing. */
struct tree_step tree_find(const struct tree *tree, const char *text);
void tree_begin(struct tree *tree, const struct tree_step *step, int64_t now);
/* A new path under the current one. `name` is NULL if that is new too. Returns NULL past a limit.
 */
struct region *tree_add_child(struct tree *tree, struct name *name, const struct name_key *key);
void tree_end(struct tree *tree, const char *text, int64_t now);
/* Ends the thread's own row, and any region still open as unclosed. */
void tree_finish(struct tree *tree, int64_t now);
/* Leaves the current region, also where tree_try_leave() would decline. */
void tree_leave(struct tree *tree, int64_t now);
/* After a signal handler jumped out of entering or leaving a region. */
void tree_repair(struct tree *tree);

ALWAYS_INLINE uint64_t tree_path_hash(const struct tree *tree, const struct name *name)
{
    return hash_mix(name->link.hash, tree->current->index);
}

ALWAYS_INLINE struct region *tree_find_child(const struct tree *tree, const struct name *name)
{
    if (name->region && name->region->parent == tree->current)
        return name->region;
    for (struct hash_link *link = hash_table_chain(&tree->paths, tree_path_hash(tree, name)); link;
         link = link->next) {
        struct region *region = CONTAINER_OF(link, struct region, link);
        if (region->name == name && region->parent == tree->current)
            return region;
    }
    return NULL;
}

ALWAYS_INLINE bool name_is_open(const struct name *name)
{
    return name && name->region && region_is_open(name->region);
}

ALWAYS_INLINE struct region *tree_guess_begin(const struct tree *tree, const char *text)
{
    struct region *region = *tree->guess;
    return likely(region && name_surely_is(region->name, text)) ? region : NULL;
}

ALWAYS_INLINE bool tree_guess_end(const struct tree *tree, const char *text)
{
    const struct region *region = tree->current;
    return likely(region->name && !region->shadowed && name_surely_is(region->name, text));
}

ALWAYS_INLINE void tree_enter(struct tree *tree, struct region *region, int64_t now)
{
    region->name->region = region;
    STORE(region->entries, region->entries + 1);
    STORE(region->start, now);
    STORE(region->ticks, region->ticks - now);
    STORE(tree->current, region);
    tree->guess = &region->inner_guess;
}

/* Only where the setting has histograms. */
ALWAYS_INLINE struct histogram *tree_histogram(const struct tree *tree, const struct region *region)
{
    return (struct histogram *)(region->slots + tree->setting.slot_count);
}

/* The end of a call whose time has been taken as the longest, or for the histogram. */
ALWAYS_INLINE void tree_close(struct tree *tree, struct region *region, int64_t now,
                              int64_t elapsed)
{
    if (unlikely(elapsed < region->min_ticks))
        STORE(region->min_ticks, elapsed);
    STORE(region->ticks, region->ticks + now);
    STORE(tree->current, region->parent);
    tree->guess = &region->next_guess;
}

/* Declines for a region with a histogram, whose code would cost the others registers. */
ALWAYS_INLINE bool tree_try_leave(struct tree *tree, int64_t now)
{
    struct region *region = tree->current;
    int64_t elapsed = now - region->start;
    if (unlikely(elapsed > region->max_ticks)) {
        if (LOAD(region->max_ticks) < 0) {
            tree->declined_ticks = elapsed;
            return false;
        }
        STORE(region->max_ticks, elapsed);
    }
    tree_close(tree, region, now, elapsed);
    return true;
}

/* Goes on from there, unless that was not what declined, or the histogram needs more memory. */
ALWAYS_INLINE bool tree_try_leave_with_histogram(struct tree *tree)
{
    struct region *region = tree->current;
    int64_t elapsed = tree->declined_ticks;
    if (!elapsed)
        return false;
    tree->declined_ticks = 0;
    if (unlikely(!histogram_try_add(tree_histogram(tree, region), elapsed)))
        return false;
    tree_close(tree, region, region->start + elapsed, elapsed);
    return true;
}
