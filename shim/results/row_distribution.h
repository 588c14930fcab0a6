/* From a region's histogram in a store to its row's distribution. Async-signal-safe. */
#pragma once

#include "regions/histogram.h"
#include "results/snapshot.h"

/*
 * `histogram` is a copy, and `open_ticks` the time of an open call so far, or negative. The row has
 * its shortest and longest call. Returns false if the store is damaged.
 */
bool row_distribution_copy(const struct snapshot *snapshot, struct store_view *store,
                           struct row *row, const struct histogram *histogram, int64_t open_ticks);
