/*
 * The markers' way to hardware counts, with no call and no system call: first the counts, and then
 * the times. If a step declines, hardware_settle() has to follow.
 */
#pragma once

#include "counters/hardware.h"
#include "counters/pmu_register.h"

/* One instruction on x86, which the compiler does not choose for a word that others read. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it */
ALWAYS_INLINE void word_add(uint64_t *word, uint64_t amount)
{
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
    __asm__ volatile("addq %1, %0" : "+m"(*word) : "er"(amount) : "cc");
#else
    STORE(*word, *word + amount);
#endif
}

/*
 * Gives the kernel's count plus the width's sign bit, and the page's lock at the time. The kernel
 * writes the page on this thread's own CPU, so only the compiler needs barriers.
 */
ALWAYS_INLINE bool page_read_count(const struct perf_event_mmap_page *page,
                                   const struct counter_width *width, uint64_t *rseq_cs,
                                   uint64_t *count, uint32_t *lock)
{
    do {
        *lock = LOAD(page->lock);
        SIGNAL_FENCE();
        uint64_t value;
        if (!pmu_register_read(page, rseq_cs, &value))
            return false;
        *count = ((value & width->mask) ^ width->sign_bit) + (uint64_t)page->offset;
        /* Keeps the load of the offset before that of the lock. */
        __asm__ volatile("" : "+r"(*count) : : "memory");
    } while (unlikely(page->lock != *lock));
    return true;
}

ALWAYS_INLINE uint64_t hardware_ticks_to_ns(const struct hardware *hardware, int64_t ticks)
{
    return (uint64_t)((__int128_t)ticks * hardware->ns_per_tick_32 >> 32);
}

ALWAYS_INLINE uint64_t hardware_take_elapsed_ns(struct hardware *hardware, int64_t now)
{
    int64_t ticks = now - hardware->charged_at;
    hardware->charged_at = now;
    return hardware_ticks_to_ns(hardware, ticks);
}

ALWAYS_INLINE bool lone_charge_seat(struct hardware *hardware, uint64_t slots[], ptrdiff_t seat,
                                    uint32_t *lock)
{
    struct lone_group *lone = &hardware->lone;
    uint64_t *rseq_cs = PMU_ALWAYS_NEEDS_RSEQ ? hardware->rseq_cs : NULL;
    uint64_t count;
    if (unlikely(!page_read_count(lone->pages[seat], &lone->width, rseq_cs, &count, lock))) {
        lone->was_declined = true;
        return false;
    }
    count -= lone->counts[seat];
    word_add(&lone->counts[seat], count);
    word_add(&slots[seat], count);
    return true;
}

/* `slots` starts at the leader's. Declines if the group is off the PMU, or has been. */
ALWAYS_INLINE bool lone_charge_counts(struct hardware *hardware, uint64_t slots[], bool has_two)
{
    uint32_t lock;
    if (has_two) {
        if (!lone_charge_seat(hardware, slots, 1, &lock) ||
            !lone_charge_seat(hardware, slots, 0, &lock))
            return false;
    } else {
        ptrdiff_t seat = hardware->lone.last_seat;
        do {
            if (!lone_charge_seat(hardware, slots, seat, &lock))
                return false;
        } while (--seat >= 0);
    }
    return likely(lock == hardware->lone.lock);
}

ALWAYS_INLINE void lone_charge_time(struct hardware *hardware, uint64_t slots[], int64_t now)
{
    word_add(&slots[GROUP_RUNNING_NS - HARDWARE_GROUP_SLOTS],
             hardware_take_elapsed_ns(hardware, now));
}

ALWAYS_INLINE bool group_charge_registers(const struct group *group, uint64_t *rseq_cs,
                                          struct tally tally)
{
    const struct group_member *member = group->members;
    size_t slot = group->leader_slot;
    do {
        uint64_t count;
        uint32_t lock;
        if (unlikely(!page_read_count(member->page, &group->width, rseq_cs, &count, &lock)))
            return false;
        count += member->base - tally.counted[slot];
        word_add(&tally.counted[slot], count);
        word_add(&tally.row[slot++], count);
    } while (++member != group->members_end);
    return true;
}

/* A signal abandons a read too, and must not make the group pass for one that waited all along. */
ALWAYS_INLINE void group_note_declined(struct group *group)
{
    if (LOAD(group->leader_page->index) != 0)
        group->lock = STALE_LOCK;
    group->is_waiting = true;
}

ALWAYS_INLINE void hardware_charge_counts(struct hardware *hardware, struct tally tally)
{
    uint64_t *rseq_cs = hardware->rseq_cs;
    if (!rseq_cs)
        __builtin_unreachable();
    struct group *group = hardware->groups;
    do {
        group->is_waiting = LOAD(group->leader_page->index) == 0;
        if (!group->is_waiting && !group_charge_registers(group, rseq_cs, tally))
            group_note_declined(group);
    } while (++group != hardware->end);
}

ALWAYS_INLINE bool group_has_moved(const struct group *group)
{
    return LOAD(group->leader_page->lock) != group->lock;
}

ALWAYS_INLINE void group_add_time(const struct group *group, struct tally tally, uint64_t ns)
{
    size_t slot = group->leader_slot - HARDWARE_GROUP_SLOTS +
                  (group->is_waiting ? GROUP_MISSED_NS : GROUP_RUNNING_NS);
    /* Never 0, so that a coarse clock cannot make a waiting group look counted. */
    word_add(&tally.counted[slot], ns | 1);
    word_add(&tally.row[slot], ns | 1);
    word_add(&tally.row[slot + GROUP_RUNNING_READS - GROUP_RUNNING_NS], 1);
}

ALWAYS_INLINE bool hardware_charge_times(struct hardware *hardware, struct tally tally, int64_t now)
{
    const struct group *end = hardware->end;
    const struct group *group = hardware->groups;
    /* A waiting group may show no sign of a switch, so all are asked before any is charged. */
    do {
        if (unlikely(group_has_moved(group)))
            return false;
    } while (++group != end);
    uint64_t elapsed_ns = hardware_take_elapsed_ns(hardware, now);
    group = hardware->groups;
    do
        group_add_time(group, tally, elapsed_ns);
    while (++group != end);
    return true;
}
