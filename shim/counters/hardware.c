#include "counters/hardware.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/sandbox.h"
#include "counters/user_read.h"

/* Where glibc, from 2.35, has registered each thread's struct rseq. */
extern const ptrdiff_t rseq_offset __asm__("__rseq_offset")
    __attribute__((weak, visibility("default")));
extern const unsigned rseq_size __asm__("__rseq_size") __attribute__((weak, visibility("default")));

struct rseq_head {
    uint32_t cpu_id_start;
    int32_t cpu_id; /* negative unless it is registered */
    uint64_t rseq_cs;
};

/* Found by the first thread that marks. */
static enum { UNTRIED, WORTHWHILE, POINTLESS } user_reads;

static uint64_t *own_rseq_cs(void)
{
    if (!&rseq_size || rseq_size == 0)
        return NULL;
    char *thread_pointer;
#if defined(__x86_64__)
    __asm__("mov %%fs:0, %0" : "=r"(thread_pointer));
#else
    thread_pointer = __builtin_thread_pointer();
#endif
    struct rseq_head *area = (struct rseq_head *)(thread_pointer + rseq_offset);
    return LOAD(area->cpu_id) >= 0 ? &area->rseq_cs : NULL;
}

void hardware_open(struct hardware *hardware, const uint64_t counted[])
{
    hardware->rseq_cs = &hardware->unused_rseq_cs;
    hardware->core_types_met = 0;
    for (struct group *group = hardware->groups; group != hardware->end; group++) {
        group_unmap(group);
        group_open(group, counted);
    }
}

static int64_t ticks_to_read(const struct group *group, uint64_t *rseq_cs, bool from_user_space)
{
    int64_t least = INT64_MAX;
    for (int try = 0; try < 4; try++) {
        int64_t start = clock_ticks();
        struct group_reading reading;
        const struct descriptor *leader = &group->members[0].descriptor;
        uint32_t lock;
        for (size_t i = 0; from_user_space && i < group->spec->size; i++)
            page_read_count(group->members[0].page, &group->width, rseq_cs, &reading.values[i],
                            &lock);
        if (!from_user_space && descriptor_is_ours(leader))
            group_read_events(leader->fd, group->spec->size, &reading);
        int64_t ticks = clock_ticks() - start;
        least = MIN(least, ticks);
    }
    return least;
}

/*
 * A hypervisor may trap each register read, which can cost more than one read() of them all. Only a
 * group that is on the PMU can tell, and none seems to be where arm64 has user access off.
 */
static void try_user_reads(struct hardware *hardware)
{
    for (struct group *group = hardware->groups;
         group != hardware->end && LOAD(user_reads) == UNTRIED; group++) {
        if (group->spec->needs_read || !group_is_open(group))
            continue;
        if (!group_map_member(group, 0))
            STORE(user_reads, POINTLESS);
        else if (LOAD(group->members[0].page->index) != 0)
            STORE(user_reads, ticks_to_read(group, hardware->rseq_cs, true) <=
                                      ticks_to_read(group, hardware->rseq_cs, false)
                                  ? WORTHWHILE
                                  : POINTLESS);
        group_unmap(group);
    }
}

void hardware_map(struct hardware *hardware)
{
    /* A filter could stop it halfway. */
    if (!hardware_has_groups(hardware) || sandbox_is_entered())
        return;
    hardware->ns_per_tick_32 = (int64_t)(clock_ns_per_tick() * 0x1p32);
    uint64_t *rseq_cs = own_rseq_cs();
    if (rseq_cs)
        hardware->rseq_cs = rseq_cs;
    else if (hardware->is_hybrid)
        return;
    /* A thread that is changing cores may find each group waiting in turn. */
    for (int tries = hardware->is_hybrid ? 4 : 1; tries > 0; tries--)
        try_user_reads(hardware);
    if (LOAD(user_reads) != WORTHWHILE)
        return;
    for (struct group *group = hardware->groups; group != hardware->end; group++)
        hardware->mapped |= !group->spec->needs_read && group_map(group);
}

static void fill_lone_group(struct hardware *hardware, const uint64_t counted[])
{
    struct lone_group *lone = &hardware->lone;
    const struct group *group = hardware->groups;
    if (!lone->is_used)
        return;
    lone->width = group->width;
    lone->lock = group->lock;
    lone->counted_at = hardware->charged_at;
    for (size_t seat = 0; seat < group->spec->size; seat++) {
        lone->pages[seat] = group->members[seat].page;
        lone->counts[seat] = counted[group->leader_slot + seat] - group->members[seat].base;
    }
}

static void drain_lone_group(struct hardware *hardware, uint64_t counted[])
{
    struct lone_group *lone = &hardware->lone;
    struct group *group = hardware->groups;
    if (!lone->is_used)
        return;
    for (size_t seat = 0; seat < group->spec->size; seat++)
        STORE(counted[group->leader_slot + seat], lone->counts[seat] + group->members[seat].base);
    word_add(&counted[group->spec->first_slot + GROUP_RUNNING_NS],
             hardware_ticks_to_ns(hardware, hardware->charged_at - lone->counted_at));
    group->is_waiting = false;
    if (lone->was_declined)
        group_note_declined(group);
    lone->was_declined = false;
}

bool hardware_use_lone_group(struct hardware *hardware, const uint64_t counted[])
{
    const struct group *group = hardware->groups;
    if (!hardware->mapped || hardware->is_hybrid || group + 1 != hardware->end ||
        group->spec->size > MAX_LONE_GROUP_SIZE)
        return false;
    hardware->lone = (struct lone_group){.leader_offset = group->leader_slot * sizeof(*counted),
                                         .last_seat = (ptrdiff_t)group->spec->size - 1,
                                         .is_used = true};
    fill_lone_group(hardware, counted);
    return true;
}

static void take_times(struct hardware *hardware, struct group *group, struct tally tally,
                       const struct group_reading *reading)
{
    const uint64_t *totals = tally.counted + group->spec->first_slot;
    uint64_t *bases = group->bases + group->spec->first_slot;
    uint64_t running_before = totals[GROUP_RUNNING_NS];
    uint64_t missed_before = totals[GROUP_MISSED_NS];
    group_take_times(group->layout, group->bases, tally, reading);
    /* If following the clock overshot, later intervals are not to pay for it. */
    STORE(bases[GROUP_RUNNING_NS], totals[GROUP_RUNNING_NS] - reading->running_ns);
    STORE(bases[GROUP_MISSED_NS],
          totals[GROUP_MISSED_NS] - (reading->enabled_ns - reading->running_ns));
    group->new_running_ns = totals[GROUP_RUNNING_NS] - running_before;
    group->new_missed_ns = totals[GROUP_MISSED_NS] - missed_before;
    bool was_waiting = group->is_mapped ? group->is_waiting : group->new_running_ns == 0;
    word_add(&tally.row[group->spec->first_slot +
                        (was_waiting ? GROUP_MISSED_READS : GROUP_RUNNING_READS)],
             1);
    if (group->is_mapped ? LOAD(group->leader_page->index) != 0
                         : group->new_running_ns && !group->new_missed_ns)
        hardware->core_type = group->layout->core_type;
}

/* The times go to `tally`, and the counts to `counts`. */
static void charge_by_read(struct hardware *hardware, struct group *group, struct tally tally,
                           uint64_t counts[])
{
    int saved_errno = errno;
    struct group_reading reading;
    if (group_read(group, tally, &reading)) {
        group_take_counts(group->layout, group->bases, (struct tally){tally.counted, counts},
                          &reading);
        take_times(hardware, group, tally, &reading);
    } else if (group_was_closed(group)) {
        bool was_mapped = group->is_mapped;
        group_close(group);
        if (group_open(group, tally.counted) && was_mapped)
            group_map(group);
    }
    errno = saved_errno;
}

static bool kernel_moved_any(const struct hardware *hardware)
{
    for (const struct group *group = hardware->groups; group != hardware->end; group++) {
        if (group->is_mapped && group_has_moved(group))
            return true;
    }
    return false;
}

/*
 * The groups are read one after another. Where the thread has changed cores, their times then leave
 * a gap, which would pass for time without a counter, and have exact counts scaled.
 */
static void discard_skew(const struct hardware *hardware, uint64_t row[])
{
    uint64_t running_ns = 0;
    uint64_t enabled_ns = UINT64_MAX;
    unsigned core_types = 0;
    for (const struct group *group = hardware->groups; group != hardware->end; group++) {
        running_ns += group->new_running_ns;
        enabled_ns = MIN(enabled_ns, group->new_running_ns + group->new_missed_ns);
        core_types |= (unsigned)(group->new_running_ns > 0) << group->layout->core_type;
    }
    if (powerof2(core_types) ||
        enabled_ns > running_ns + hardware_ticks_to_ns(hardware, hardware->brief_ticks))
        return;
    for (const struct group *group = hardware->groups; group != hardware->end; group++) {
        size_t missed = group->spec->first_slot + GROUP_MISSED_NS;
        uint64_t skew_ns = group->new_running_ns + group->new_missed_ns - running_ns;
        word_add(&row[missed], -skew_ns);
        word_add(&hardware->discarded[missed], skew_ns);
    }
}

static void settle(struct hardware *hardware, struct tally tally)
{
    uint64_t elapsed_ns = hardware->mapped ? hardware_take_elapsed_ns(hardware, clock_ticks()) : 0;
    bool catches_up = hardware->mapped && kernel_moved_any(hardware);
    for (struct group *group = hardware->groups; group != hardware->end; group++) {
        group->new_running_ns = group->new_missed_ns = 0;
        if (!group->is_mapped) {
            charge_by_read(hardware, group, tally, tally.row);
        } else if (catches_up) {
            /* The lock first: whatever the kernel does from here on brings a later marker back. */
            group->lock = LOAD(group->leader_page->lock);
            charge_by_read(hardware, group, tally,
                           group->is_waiting ? tally.row : hardware->discarded);
        } else {
            group_add_time(group, tally, elapsed_ns);
        }
    }
    /* Otherwise some groups have followed the clock, and others the kernel. */
    if (hardware->is_hybrid && (catches_up || !hardware->mapped))
        discard_skew(hardware, tally.row);
    hardware->has_caught_up = catches_up;
    if (catches_up) {
        hardware->catch_ups++;
        hardware->charged_at = clock_ticks();
        hardware->ns_per_tick_32 = (int64_t)(clock_ns_per_tick() * 0x1p32);
    }
}

void hardware_settle(struct hardware *hardware, struct tally tally)
{
    drain_lone_group(hardware, tally.counted);
    settle(hardware, tally);
    fill_lone_group(hardware, tally.counted);
}

void hardware_charge(struct hardware *hardware, struct tally tally, int64_t now)
{
    if (!hardware_has_groups(hardware))
        return;
    drain_lone_group(hardware, tally.counted);
    hardware_charge_counts(hardware, tally);
    if (!hardware_charge_times(hardware, tally, now))
        settle(hardware, tally);
    fill_lone_group(hardware, tally.counted);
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
    hardware->lone.is_used = false;
}
