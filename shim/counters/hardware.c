#include "counters/hardware.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/clock.h"
#include "counters/permission.h"
#include "counters/pmu_register.h"

/* Found by the first thread that marks. */
static enum { UNTRIED, WORTHWHILE, POINTLESS } user_reads;

void hardware_open(struct hardware *hardware, const uint64_t counted[])
{
    if (hardware->groups == hardware->end || !permission_to_open())
        return;
    for (struct group *group = hardware->groups; group != hardware->end; group++)
        group_open(group, counted);
}

/*
 * Declines if the event is not on the PMU. The kernel writes the page on this thread's own CPU, so
 * only the compiler needs barriers.
 */
ALWAYS_INLINE bool page_read_count(const struct perf_event_mmap_page *page, uint64_t *count)
{
    uint32_t lock;
    do {
        lock = LOAD(page->lock);
        SIGNAL_FENCE();
        uint32_t index = LOAD(page->index);
        if (unlikely(index == 0))
            return false;
        unsigned unused_bits = -(unsigned)LOAD(page->pmc_width) & 63;
        int64_t signed_value = (int64_t)(pmu_register_read(index - 1) << unused_bits) >> unused_bits;
        *count = (uint64_t)LOAD(page->offset) + (uint64_t)signed_value;
        SIGNAL_FENCE();
    } while (unlikely(LOAD(page->lock) != lock));
    return true;
}

static int64_t ticks_to_read(const struct group *group, bool from_user_space)
{
    int64_t least = INT64_MAX;
    for (int try = 0; try < 4; try++) {
        int64_t start = clock_ticks();
        struct group_reading reading;
        const struct descriptor *leader = &group->members[0].descriptor;
        for (size_t i = 0; from_user_space && i < group->spec->size; i++)
            page_read_count(group->members[0].page, &reading.values[i]);
        if (!from_user_space && descriptor_is_ours(leader))
            group_read_events(leader->fd, group->spec->size, &reading);
        int64_t ticks = clock_ticks() - start;
        least = MIN(least, ticks);
    }
    return least;
}

/* A hypervisor may trap each register read, which can cost more than one read() of them all. */
static bool user_reads_pay(struct hardware *hardware)
{
    bool pay = false;
    for (struct group *group = hardware->groups; group != hardware->end && !pay; group++) {
        struct group_member *leader = &group->members[0];
        if (group->spec->needs_read || !descriptor_is_ours(&leader->descriptor))
            continue;
        leader->page = perf_map(leader->descriptor.fd, 1);
        if (!leader->page)
            continue;
        pay = leader->page->cap_user_rdpmc && leader->page->index != 0 &&
              ticks_to_read(group, true) <= ticks_to_read(group, false);
        perf_unmap(leader->page, 1);
        leader->page = NULL;
    }
    return pay;
}

void hardware_map(struct hardware *hardware)
{
    if (!PMU_HAS_USER_READS || hardware->groups == hardware->end)
        return;
    if (LOAD(user_reads) == UNTRIED)
        STORE(user_reads, user_reads_pay(hardware) ? WORTHWHILE : POINTLESS);
    if (LOAD(user_reads) == POINTLESS)
        return;
    for (struct group *group = hardware->groups; group != hardware->end; group++)
        hardware->mapped |= !group->spec->needs_read && group_map(group);
}

static void take_times(const struct group *group, struct tally tally,
                       const struct group_reading *reading)
{
    tally_advance(tally, group->first_slot + GROUP_RUNNING_NS,
                  LOAD(group->running_base) + reading->running_ns);
    tally_advance(tally, group->first_slot + GROUP_MISSED_NS,
                  LOAD(group->missed_base) + reading->enabled_ns - reading->running_ns);
}

/* The times go to `tally`, and the counts to `counts`. */
static NOINLINE void charge_by_read(struct group *group, struct tally tally, uint64_t counts[])
{
    int saved_errno = errno;
    struct group_reading reading;
    if (group_read(group, tally, &reading)) {
        group_take_counts(group, (struct tally){tally.counted, counts}, &reading);
        take_times(group, tally, &reading);
        /* If following the clock overshot, later intervals are not to pay for it. */
        const uint64_t *totals = tally.counted + group->first_slot;
        STORE(group->running_base, totals[GROUP_RUNNING_NS] - reading.running_ns);
        STORE(group->missed_base, totals[GROUP_MISSED_NS] - (reading.enabled_ns - reading.running_ns));
    } else if (group_is_open(group)) { /* the program closed our descriptor */
        bool mapped = group->members[0].page != NULL;
        group_close(group);
        if (permission_to_open() && group_open(group, tally.counted) && mapped)
            group_map(group);
    }
    errno = saved_errno;
}

static NOINLINE void catch_up_with_kernel(struct hardware *hardware, struct tally tally)
{
    for (struct group *group = hardware->groups; group != hardware->end; group++) {
        const struct perf_event_mmap_page *page = group->members[0].page;
        if (!page || LOAD(page->lock) == group->lock)
            continue;
        /* The lock first: whatever the kernel does from here on brings a later marker back. */
        group->lock = LOAD(page->lock);
        charge_by_read(group, tally, group->live ? hardware->discarded : tally.row);
    }
    hardware->ns_per_tick_32 = (uint64_t)(clock_ns_per_tick() * 0x1p32);
    hardware->charged_at = clock_ticks();
}

ALWAYS_INLINE bool charge_from_registers(const struct group *group, struct tally tally)
{
    const struct group_member *member = group->members;
    do {
        uint64_t count;
        if (unlikely(!page_read_count(member->page, &count)))
            return false;
        tally_add(tally, member->slot, member->base + count - tally.counted[member->slot]);
    } while (++member != group->members_end);
    return true;
}

/* Returns whether the kernel has moved a mapped group, whose times are then still to be taken. */
ALWAYS_INLINE bool charge_groups(struct hardware *hardware, struct tally tally, uint64_t elapsed_ns)
{
    bool moved = false;
    for (struct group *group = hardware->groups; group != hardware->end; group++) {
        const struct perf_event_mmap_page *page = group->members[0].page;
        if (unlikely(!page)) {
            charge_by_read(group, tally, tally.row);
            continue;
        }
        group->live = charge_from_registers(group, tally);
        if (likely(LOAD(page->lock) == group->lock))
            tally_add(tally, group->first_slot + (group->live ? GROUP_RUNNING_NS : GROUP_MISSED_NS),
                      elapsed_ns);
        else
            moved = true;
    }
    return moved;
}

void hardware_charge(struct hardware *hardware, struct tally tally, int64_t now)
{
    uint64_t ticks = (uint64_t)MAX(now - hardware->charged_at, 0);
    /* At least 1 ns, so that a coarse clock cannot make a waiting group look counted. */
    uint64_t elapsed_ns = (uint64_t)((__uint128_t)ticks * hardware->ns_per_tick_32 >> 32) | 1;
    hardware->charged_at = now;
    /* The second round discards the catching up. It is the same code, so a region cannot tell. */
    for (bool caught_up = false; unlikely(charge_groups(hardware, tally, elapsed_ns)) && !caught_up;
         caught_up = true) {
        catch_up_with_kernel(hardware, tally);
        tally.row = hardware->discarded;
        elapsed_ns = 0;
    }
}

void hardware_peek(const struct hardware *hardware, struct tally tally)
{
    for (const struct group *group = hardware->groups; group != hardware->end; group++) {
        struct group_reading reading;
        if (group_read(group, tally, &reading)) {
            group_take_counts(group, tally, &reading);
            take_times(group, tally, &reading);
        }
    }
}

void hardware_run_only(struct hardware *hardware, size_t turn)
{
    /* Stopping comes first, to free the counters. */
    for (int run = 0; run <= 1; run++) {
        for (struct group *group = hardware->groups; group != hardware->end; group++) {
            const struct descriptor *leader = &group->members[0].descriptor;
            if ((!run || turn == EVERY_TURN || turn == group->spec->turn) &&
                descriptor_is_ours(leader))
                perf_control(leader->fd, run ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
        }
    }
}

void hardware_close(struct hardware *hardware)
{
    for (struct group *group = hardware->groups; group != hardware->end; group++)
        group_close(group);
    hardware->mapped = false;
}
