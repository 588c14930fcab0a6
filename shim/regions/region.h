/* One call path in one thread, in the store. Only that thread writes it; it may be read at any
 * time. */
#pragma once

#include "regions/name.h"
#include "regions/note.h"

struct region {
    struct name *name; /* NULL for the thread's own row */
    struct region *parent;
    /* What began last time as this region's first child, and after this region's end. */
    struct region *inner_guess;
    struct region *next_guess;
    /* The ended calls' time; while open, less `start`. One word, so no reader sees half an end. */
    int64_t ticks;
    int64_t start;
    int64_t min_ticks;
    int64_t max_ticks; /* or MAX_IS_IN_HISTOGRAM */

    uint64_t entries;
    uint8_t shadowed; /* a begin without a row of its own is open directly inside */
    uint8_t notes;
    uint16_t depth;
    uint32_t index; /* in order of creation, so a parent's is lower */
    uint64_t reentries;
    struct hash_link link;
    struct region *older;
    struct crossing *crossing;
    struct value_sum *values;

    /* The markers directly inside that cost other than the usual. */
    uint64_t slow_begins;
    uint64_t slow_ends;
    uint64_t slow_entries; /* slow begins after which this was the innermost region */
    uint64_t rowless_markers;
    uint64_t rowless_calls; /* of patched functions */
    int64_t reading_ticks;  /* what they spent in system calls */

    /* An OpenMP worker's sleep at the end of teams, which other members add. It is not in `ticks`.
     */
    int64_t waited_ticks;
    uint64_t spanning_entry; /* the number of the last call that outlived its OpenMP construct */

    uint64_t folded_threads; /* that had this path, where threads are summed; otherwise 0 */

    uint64_t slots[]; /* the counts charged while this was the innermost region */
};

static inline bool region_is_open(const struct region *region)
{
    return region->ticks < 0;
}

static inline void region_note(struct region *region, enum note note)
{
    STORE(region->notes, (uint8_t)(region->notes | NOTE_BIT(note)));
}

static inline bool region_has_role(const struct region *region, enum team_role role)
{
    return region->name && region->name->team_roles & role;
}

/* Its last begin only goes on with a call that another row, or another thread, has counted. */
static inline void region_take_back_call(struct region *region)
{
    region_note(region, NOTE_TEAM);
    STORE(region->reentries, region->reentries - 1);
}
