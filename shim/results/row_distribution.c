#include "results/row_distribution.h"

#include <sys/param.h>

static void add_bucket(const struct snapshot *snapshot, struct row *row, size_t bucket,
                       uint64_t calls)
{
    double ns = histogram_middle_ticks(bucket) * snapshot->ns_per_tick;
    distribution_add(snapshot->arena, &row->distribution,
                     MIN(MAX(ns, (double)row->min_ns), (double)row->max_ns), calls);
}

bool row_distribution_copy(const struct snapshot *snapshot, struct store_view *store,
                           struct row *row, const struct histogram *histogram, int64_t open_ticks)
{
    if (histogram->lacks_calls)
        return true;
    for (size_t index = 0; index < HISTOGRAM_BLOCKS; index++) {
        uint64_t calls[HISTOGRAM_BLOCK_BUCKETS];
        if (!histogram->blocks[index])
            continue;
        if (!store_view_read(store, histogram->blocks[index], calls, sizeof(calls)))
            return false;
        for (size_t i = 0; i < HISTOGRAM_BLOCK_BUCKETS; i++) {
            if (calls[i] > 0)
                add_bucket(snapshot, row, index * HISTOGRAM_BLOCK_BUCKETS + i, calls[i]);
        }
    }
    if (histogram->last_ticks >= 0)
        add_bucket(snapshot, row, histogram_bucket(histogram->last_ticks), 1);
    if (open_ticks >= 0)
        distribution_add(snapshot->arena, &row->distribution,
                         (double)whole_number_near((double)open_ticks * snapshot->ns_per_tick), 1);
    return true;
}
