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

/* The kernel writes the page on this thread's own CPU, so only the compiler needs a barrier. */
static bool member_follow_page(struct group_member *member)
{
    const struct perf_event_mmap_page *page = member->page;
    member->lock = LOAD(page->lock);
    SIGNAL_FENCE();
    uint32_t index = LOAD(page->index);
    member->counter = index - 1;
    member->bias = member->base + (uint64_t)LOAD(page->offset);
    member->mask = UINT64_MAX >> ((64 - LOAD(page->pmc_width)) & 63);
    return page->cap_user_rdpmc && index != 0;
}

ALWAYS_INLINE bool member_is_untouched(const struct group_member *member)
{
    SIGNAL_FENCE();
    return LOAD(member->page->lock) == member->lock;
}

static void group_follow_pages(struct group *group)
{
    size_t live = 0;
    for (size_t i = 0; i < group->spec->size; i++)
        live += member_follow_page(&group->members[i]);
    group->mode = live == group->spec->size ? GROUP_LIVE : live ? GROUP_POLLED : GROUP_PARKED;
}

static int64_t ticks_to_read(const struct group *group, bool from_user_space)
{
    int64_t least = INT64_MAX;
    for (int try = 0; try < 4; try++) {
        int64_t start = clock_ticks();
        struct group_reading reading;
        const struct descriptor *leader = &group->members[0].descriptor;
        for (size_t i = 0; from_user_space && i < group->spec->size; i++)
            pmu_register_read(group->members[0].counter);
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
        pay =
            member_follow_page(leader) && ticks_to_read(group, true) <= ticks_to_read(group, false);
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

static NOINLINE void charge_by_read(struct hardware *hardware, struct group *group,
                                    struct tally tally)
{
    int saved_errno = errno;
    /* The locks first: whatever the kernel does from here on brings the next marker back. */
    bool mapped = group->members[0].page != NULL;
    if (mapped)
        group_follow_pages(group);
    uint64_t enabled_ns;
    if (!group_read(group, tally, &enabled_ns) && group_is_open(group)) {
        group_close(group); /* the program closed our descriptor */
        if (permission_to_open() && group_open(group, tally.counted) && mapped)
            group_map(group);
    }
    if (mapped) {
        hardware->ns_per_tick_32 = (uint64_t)(clock_ns_per_tick() * 0x1p32);
        hardware->charged_at = clock_ticks();
    }
    errno = saved_errno;
}

/* Counts are taken within the counter's width, so a wrap is no jump. */
ALWAYS_INLINE bool charge_from_registers(const struct group *group, struct tally tally)
{
    const struct group_member *end = group->members + group->spec->size;
    for (const struct group_member *member = group->members; member != end; member++) {
        uint64_t raw = pmu_register_read(member->counter);
        if (unlikely(!member_is_untouched(member)))
            return false;
        tally_add(tally, member->slot,
                  (raw + member->bias - tally.counted[member->slot]) & member->mask);
    }
    return true;
}

void hardware_charge(struct hardware *hardware, struct tally tally, int64_t now)
{
    /* At least 1 ns, so that a coarse clock cannot make a parked group look counted. */
    uint64_t ticks = (uint64_t)MAX(now - hardware->charged_at, 0);
    uint64_t elapsed_ns = (uint64_t)((__uint128_t)ticks * hardware->ns_per_tick_32 >> 32) | 1;
    hardware->charged_at = now;
    for (struct group *group = hardware->groups; group != hardware->end; group++) {
        size_t slots = group->spec->first_slot;
        if (likely(group->mode == GROUP_LIVE && charge_from_registers(group, tally)))
            tally_add(tally, slots + GROUP_RUNNING_NS, elapsed_ns);
        else if (group->mode == GROUP_PARKED && member_is_untouched(group->members))
            tally_add(tally, slots + GROUP_MISSED_NS, elapsed_ns);
        else
            charge_by_read(hardware, group, tally);
    }
}

void hardware_peek(const struct hardware *hardware, struct tally tally)
{
    uint64_t enabled_ns;
    for (const struct group *group = hardware->groups; group != hardware->end; group++)
        group_read(group, tally, &enabled_ns);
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
