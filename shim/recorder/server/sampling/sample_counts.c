#include "recorder/server/sampling/sample_counts.h"

#include <stdlib.h>

enum { FEWEST_SLOTS = 4 };

static struct sample_count *slot_for(const struct sample_counts *counts,
                                     const struct sample_count *wanted)
{
    for (size_t i = hash_mix(hash_mix(0, (uintptr_t)wanted->path), (uintptr_t)wanted->place);;
         i++) {
        struct sample_count *slot = &counts->slots[i & (counts->slot_count - 1)];
        if (!slot->place || (slot->place == wanted->place && slot->path == wanted->path))
            return slot;
    }
}

static void grow(struct sample_counts *counts)
{
    struct sample_counts larger = *counts;
    larger.slot_count = counts->slots ? 2 * counts->slot_count : FEWEST_SLOTS;
    larger.slots = calloc(larger.slot_count, sizeof(*larger.slots));
    /* As with an arena: no samples are better than some, and the processes write their rows. */
    if (!larger.slots)
        _Exit(EXIT_FAILURE);
    EACH_SAMPLE_COUNT (counts, count)
        *slot_for(&larger, count) = *count;
    free(counts->slots);
    *counts = larger;
}

void sample_counts_add(struct sample_counts *counts, struct sample_count added)
{
    if (4 * counts->count >= 3 * counts->slot_count)
        grow(counts);
    struct sample_count *slot = slot_for(counts, &added);
    counts->count += !slot->place;
    added.samples += slot->samples;
    added.period += slot->period;
    *slot = added;
}

void sample_counts_add_all(struct sample_counts *counts, const struct sample_counts *added,
                           const struct region_path *path)
{
    EACH_SAMPLE_COUNT (added, count)
        sample_counts_add(
            counts, (struct sample_count){
                        {path ? path : count->path}, count->place, count->samples, count->period});
}

void sample_counts_clear(struct sample_counts *counts)
{
    free(counts->slots);
    *counts = (struct sample_counts){0};
}
