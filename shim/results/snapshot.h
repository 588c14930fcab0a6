/* A thread's rows with their totals, copied from a store without stopping the thread. */
#pragma once

#include "results/distribution.h"
#include "store/view.h"

struct amounts {
    int64_t time_ns;
    uint64_t *slots;
    struct row_value *values;
    bool lacks_values;
    int64_t *estimates; /* NULL, or for each term: see count_add_up_estimates() */
};

/* The markers whose cost lies in a row's self values. */
struct marker_uses {
    double own_pairs;
    double inner_pairs;
    double inner_words; /* of those pairs' names, past the first */
    double inner_calls; /* of patched functions, which are no pairs */
    double rowless_markers;
    double rowless_calls;
    double slow_begins;
    double slow_ends;
    double slow_entries;
    double reading_ticks;
};

struct row {
    const struct name *name; /* NULL for the thread's own row */
    struct row *parent;
    struct row *first_child;
    struct row *next_sibling;
    struct amounts self;
    struct amounts total;    /* a leaf's has the very slots and values of `self` */
    struct amounts *overlap; /* past its parent's end, or NULL */
    uint64_t calls;
    uint64_t folded_threads;
    int64_t min_ns;
    int64_t max_ns;
    struct distribution distribution;
    int64_t overhead_ns;
    int64_t waited_ns; /* of its time: see struct region */
    note_set notes;
    uint16_t depth;
    bool has_children;
    struct marker_uses markers;
};

/* Its totals are its self values. */
static inline bool row_is_leaf(const struct row *row)
{
    return row->total.slots == row->self.slots && row->parent;
}

/* The caller sets the first four. */
struct snapshot {
    struct arena *arena;
    const struct slot_layout *layout;
    double ns_per_tick;
    bool lacks_values;  /* as in struct tree_rows */
    bool has_functions; /* among its rows */
    size_t value_count; /* of the sums that have been read */
    struct row *rows;   /* by index, so the first is the thread's own */
    size_t row_count;
    struct row *innermost; /* of the open rows, or else the first */
};

/*
 * Copies a tree, with open regions as of `now`. Returns false if it is no tree, or has more than
 * `most_rows`. Jumps to the arena's escape when memory runs out.
 */
bool snapshot_copy(struct snapshot *snapshot, struct store_view *store, const struct region *newest,
                   int64_t now, size_t most_rows);
/*
 * Subtracts the markers' cost from the self values, and sums those into totals. `costs` is NULL, or
 * has one for each slot and then one for the time.
 */
void snapshot_total(struct snapshot *snapshot, const struct marker_cost costs[]);
