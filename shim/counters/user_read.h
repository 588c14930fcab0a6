/* The markers' way to hardware counts, with no call and no system call. */
#pragma once

#include "counters/hardware.h"
#include "counters/pmu_register.h"

/*
 * Declines if the event is not on the PMU. The kernel writes the page on this thread's own CPU, so
 * only the compiler needs barriers.
 */
ALWAYS_INLINE bool member_read_count(const struct group_member *member, uint64_t *count)
{
    const struct perf_event_mmap_page *page = member->page;
    unsigned unused_bits = member->unused_bits;
    uint32_t lock;
    do {
        lock = LOAD(page->lock);
        SIGNAL_FENCE();
        uint32_t index = LOAD(page->index);
        if (unlikely(index == 0))
            return false;
        int64_t signed_value =
            (int64_t)(pmu_register_read(index - 1) << unused_bits) >> unused_bits;
        *count = (uint64_t)LOAD(page->offset) + (uint64_t)signed_value;
        SIGNAL_FENCE();
    } while (unlikely(LOAD(page->lock) != lock));
    return true;
}

ALWAYS_INLINE bool group_charge_registers(const struct group *group, struct tally tally)
{
    const struct group_member *end = group->members_end;
    const struct group_member *member = group->members;
    do {
        uint64_t count;
        if (unlikely(!member_read_count(member, &count)))
            return false;
        size_t slot = member->slot;
        tally_add(tally, slot, member->base + count - tally.counted[slot]);
    } while (++member != end);
    return true;
}

/* For a thread with some hardware group. If it returns false, call hardware_charge_the_rest(). */
ALWAYS_INLINE bool hardware_charge_registers(struct hardware *hardware, struct tally tally,
                                             int64_t now)
{
    __int128_t scaled = (__int128_t)(now - hardware->charged_at) * hardware->ns_per_tick_32;
    /* Never 0, so that a coarse clock cannot make a waiting group look counted. */
    uint64_t elapsed_ns = (uint64_t)(scaled >> 32) | 1;
    hardware->charged_at = now;
    bool settled = true;
    struct group *group = hardware->groups;
    const struct group *end = hardware->end;
    do {
        const struct perf_event_mmap_page *page = group->members[0].page;
        bool live = page && group_charge_registers(group, tally);
        if (likely(live && LOAD(page->lock) == group->lock)) {
            tally_add(tally, group->running_slot, elapsed_ns);
        } else {
            group->unsettled = true;
            group->live = live;
            hardware->unsettled_ns = elapsed_ns;
            settled = false;
        }
    } while (++group != end);
    return settled;
}
