/* A tree's rows with their totals, taken without stopping its thread. Async-signal-safe. */
#pragma once

#include "counters/schedule.h"
#include "regions/tree.h"

/* What markers add to one count, or to the time in ticks. */
struct marker_cost {
    double inside;   /* one pair, to its own region */
    double outside;  /* one pair with a one-word name, to the region around it */
    double per_word; /* each further word of the name, likewise */
    /* One marker off the fast path, over and above that. */
    double slow_begin;
    double slow_end;
    /* A patched function's call: likewise, and as a whole where it has no row. */
    double call_inside;
    double call_outside;
    double rowless_call;
};

struct marker_costs {
    struct marker_cost ticks;
    struct marker_cost *slots; /* NULL if nothing is to be subtracted */
};

struct amounts {
    int64_t time_ns;
    uint64_t *slots;
};

struct row {
    const struct region *region;
    struct row *parent;
    struct row *first_child;
    struct row *next_sibling;
    struct amounts self;
    struct amounts total;
    uint64_t calls;
    int64_t min_ns;
    int64_t max_ns;
    int64_t overhead_ns;
    note_set notes;
    /* The pairs directly inside, and their names' words past the first. */
    double inner_pairs;
    double inner_words;
    double inner_calls; /* of patched functions, which are no pairs */
    /* For whoever walks the rows. */
    struct row *next_on_path;
    bool path_needs_quotes;
};

/* Zeroed but for the first two, and then reused from tree to tree. */
struct snapshot {
    struct arena *arena;
    double ns_per_tick;
    const struct schedule *schedule;
    struct row *rows; /* by index, so the first is the thread's own */
    size_t row_count;
    size_t bytes;
};

/* Copies the tree, with open regions as of `now`. Returns false when memory runs out. */
bool snapshot_copy(struct snapshot *snapshot, const struct schedule *schedule,
                   const struct tree_rows *tree, int64_t now);
/* Subtracts the markers' cost from the self values, and sums those into totals. */
void snapshot_total(struct snapshot *snapshot, const struct marker_costs *costs);
