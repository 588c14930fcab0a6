#include "regions/histogram.h"

#include <sys/param.h>

#include "regions/tree.h"

/* Returns NULL when memory runs out. */
static uint64_t *block_at(struct tree *tree, struct histogram *histogram, size_t index)
{
    if (histogram->blocks[index] || histogram->lacks_calls)
        return histogram->blocks[index];
    tree->did_setup = true;
    size_t size = HISTOGRAM_BLOCK_BUCKETS * sizeof(uint64_t);
    uint64_t *block = arena_try_alloc_touched(tree->setting.arena, size);
    if (!block)
        STORE(histogram->lacks_calls, true);
    STORE_RELEASE(histogram->blocks[index], block);
    return block;
}

void histogram_add(struct tree *tree, struct histogram *histogram, int64_t ticks)
{
    if (histogram_try_add(histogram, ticks))
        return;
    if (block_at(tree, histogram,
                 histogram_bucket(histogram->last_ticks) / HISTOGRAM_BLOCK_BUCKETS))
        histogram_try_add(histogram, ticks);
    else
        histogram_set_last(histogram, ticks);
}

void histogram_add_all(struct tree *tree, struct histogram *sum, const struct histogram *part)
{
    if (part->last_ticks != NO_CALL_YET)
        histogram_add(tree, sum, part->last_ticks);
    STORE(sum->max_ticks, MAX(sum->max_ticks, part->max_ticks));
    STORE(sum->lacks_calls, sum->lacks_calls | part->lacks_calls);
    for (size_t index = 0; index < HISTOGRAM_BLOCKS; index++) {
        uint64_t *block = part->blocks[index] ? block_at(tree, sum, index) : NULL;
        for (size_t i = 0; block && i < HISTOGRAM_BLOCK_BUCKETS; i++)
            STORE(block[i], block[i] + part->blocks[index][i]);
    }
}
