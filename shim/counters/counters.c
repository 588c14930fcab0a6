#include "counters/counters.h"

bool counters_init(struct counters *counters, struct arena *arena, const struct schedule *schedule)
{
    size_t member_count = 0;
    for (size_t i = 0; i < schedule->group_count; i++)
        member_count += schedule->groups[i].size;
    struct group *groups = arena_try_alloc(arena, schedule->group_count * sizeof(struct group) +
                                                      member_count * sizeof(struct group_member) +
                                                      2 * schedule->slot_count * sizeof(uint64_t));
    if (!groups)
        return false;
    struct group_member *members = (struct group_member *)(groups + schedule->group_count);
    for (size_t i = 0; i < schedule->group_count; i++) {
        const struct schedule_group *spec = &schedule->groups[i];
        groups[i] = (struct group){.spec = spec,
                                   .members = members,
                                   .members_end = members + spec->size,
                                   .running_slot = spec->first_slot + GROUP_RUNNING_NS};
        members += spec->size;
    }
    *counters = (struct counters){
        .software = {.schedule = schedule, .groups = groups},
        .hardware = {.groups = groups + schedule->software_group_count,
                     .end = groups + schedule->group_count},
        .counted = (uint64_t *)members,
        .discarded = (uint64_t *)members + schedule->slot_count,
    };
    counters->hardware.discarded = counters->discarded;
    return true;
}

void counters_open(struct counters *counters)
{
    for (size_t slot = 0; slot < counters->software.schedule->slot_count; slot++) {
        STORE(counters->counted[slot], 0);
        counters->discarded[slot] = 0;
    }
    hardware_open(&counters->hardware, counters->counted);
    software_open(&counters->software, counters_into(counters, counters->discarded));
}

void counters_enable(struct counters *counters)
{
    if (counters->software.wire.armed)
        tripwire_disarm(&counters->software.wire);
    for (struct group *group = counters->software.groups; group != counters->hardware.end; group++)
        group_enable(group, true);
}

void counters_close(struct counters *counters)
{
    hardware_close(&counters->hardware);
    software_close(&counters->software);
}

int64_t counters_peek(const struct counters *counters, pid_t tid, const struct counters_peek *peek)
{
    for (size_t slot = 0; slot < counters->software.schedule->slot_count; slot++)
        peek->totals[slot] = LOAD(counters->counted[slot]);
    struct tally tally = {peek->totals, peek->unused_row};
    hardware_peek(&counters->hardware, tally);
    return software_peek(&counters->software, tid, tally, peek->buffer);
}
