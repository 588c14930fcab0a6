/* The added values of a snapshot's rows. Async-signal-safe; memory comes from the snapshot. */
#pragma once

#include "regions/values.h"
#include "results/snapshot.h"

/* A list has each key once. */
struct row_value {
    struct row_value *next;
    uint64_t key;
    double sum;
    bool is_unknown;
};

/* Adds the sums that have a column. Returns false if the store is damaged. */
bool row_values_copy(struct snapshot *snapshot, struct store_view *store, struct row_value **sums,
                     const struct value_sum *original);
void row_values_add(const struct snapshot *snapshot, struct row_value **sums,
                    const struct row_value *parts);
/* Zero if nothing was added. */
struct row_value row_values_find(const struct row_value *list, uint64_t key);
