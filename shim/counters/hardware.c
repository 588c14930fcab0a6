#include "counters/hardware.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/sandbox.h"
#include "counters/user_read.h"

/* Found by the first thread that marks. */
static enum { UNTRIED, WORTHWHILE, POINTLESS } user_reads;

void hardware_open(struct hardware *hardware, const uint64_t counted[])
{
    for (struct group *group = hardware->groups; group != hardware->end; group++)
        group_open(group, counted);
}

static int64_t ticks_to_read(const struct group *group, bool from_user_space)
{
    int64_t least = INT64_MAX;
    for (int try = 0; try < 4; try++) {
        int64_t start = clock_ticks();
        struct group_reading reading;
        const struct descriptor *leader = &group->members[0].descriptor;
        for (size_t i = 0; from_user_space && i < group->spec->size; i++)
            member_read_count(&group->members[0], &reading.values[i]);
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
        pay = !group->spec->needs_read && group_map_member(leader) && leader->page->index != 0 &&
              ticks_to_read(group, true) <= ticks_to_read(group, false);
        group_unmap(group);
    }
    return pay;
}

void hardware_map(struct hardware *hardware)
{
    /* A filter could stop it halfway. */
    if (!hardware_has_groups(hardware) || sandbox_is_entered())
        return;
    if (LOAD(user_reads) == UNTRIED)
        STORE(user_reads, user_reads_pay(hardware) ? WORTHWHILE : POINTLESS);
    if (LOAD(user_reads) == POINTLESS)
        return;
    for (struct group *group = hardware->groups; group != hardware->end; group++)
        hardware->mapped |= !group->spec->needs_read && group_map(group);
}

/* The times go to `tally`, and the counts to `counts`. */
static NOINLINE void charge_by_read(struct group *group, struct tally tally, uint64_t counts[])
{
    int saved_errno = errno;
    struct group_reading reading;
    if (group_read(group, tally, &reading)) {
        group_take_counts(group->layout, group->bases, (struct tally){tally.counted, counts},
                          &reading);
        group_take_times(group->layout, group->bases, tally, &reading);
        /* If following the clock overshot, later intervals are not to pay for it. */
        const uint64_t *totals = tally.counted + group->spec->first_slot;
        uint64_t *bases = group->bases + group->spec->first_slot;
        STORE(bases[GROUP_RUNNING_NS], totals[GROUP_RUNNING_NS] - reading.running_ns);
        STORE(bases[GROUP_MISSED_NS],
              totals[GROUP_MISSED_NS] - (reading.enabled_ns - reading.running_ns));
    } else if (group_was_closed(group)) {
        bool mapped = group->members[0].page != NULL;
        group_close(group);
        if (group_open(group, tally.counted) && mapped)
            group_map(group);
    }
    errno = saved_errno;
}

static bool kernel_moved_any(const struct hardware *hardware)
{
    for (const struct group *group = hardware->groups; group != hardware->end; group++) {
        const struct perf_event_mmap_page *page = group->members[0].page;
        if (group->unsettled && page && LOAD(page->lock) != group->lock)
            return true;
    }
    return false;
}

void hardware_charge_the_rest(struct hardware *hardware, struct tally tally)
{
    /* Before Linux 5.15, a group that is waiting its turn shows no sign of a switch of its own. */
    bool catches_up = hardware->charged_at != hardware->caught_up_at && kernel_moved_any(hardware);
    for (struct group *group = hardware->groups; group != hardware->end; group++) {
        const struct perf_event_mmap_page *page = group->members[0].page;
        if (!group->unsettled)
            continue;
        group->unsettled = false;
        if (!page) {
            charge_by_read(group, tally, tally.row);
        } else if (catches_up) {
            /* The lock first: whatever the kernel does from here on brings a later marker back. */
            group->lock = LOAD(page->lock);
            charge_by_read(group, tally, group->live ? hardware->discarded : tally.row);
        } else if (!group->live) {
            tally_add(tally, group->spec->first_slot + GROUP_MISSED_NS, hardware->unsettled_ns);
        }
    }
    if (!catches_up)
        return;
    hardware->ns_per_tick_32 = (int64_t)(clock_ns_per_tick() * 0x1p32);
    hardware->charged_at = hardware->caught_up_at = clock_ticks();
    /* Discards the catching up. */
    hardware_charge(hardware, (struct tally){tally.counted, hardware->discarded},
                    hardware->charged_at);
}

void hardware_charge(struct hardware *hardware, struct tally tally, int64_t now)
{
    if (hardware_has_groups(hardware) && !hardware_charge_registers(hardware, tally, now))
        hardware_charge_the_rest(hardware, tally);
}

void hardware_run_only(struct hardware *hardware, size_t multiplex_set)
{
    for (struct group *group = hardware->groups; group != hardware->end; group++)
        group_enable(group, false);
    for (struct group *group = hardware->groups; group != hardware->end; group++) {
        if (multiplex_set == EVERY_MULTIPLEX_SET || multiplex_set == group->spec->multiplex_set)
            group_enable(group, true);
    }
}

void hardware_close(struct hardware *hardware)
{
    for (struct group *group = hardware->groups; group != hardware->end; group++)
        group_close(group);
    hardware->mapped = false;
}
