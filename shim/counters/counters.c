#include "counters/counters.h"

bool counters_init(struct counters *counters, struct arena *arena, const struct schedule *schedule,
                   struct counter_state *state)
{
    size_t member_count = 0;
    for (size_t i = 0; i < schedule->group_count; i++)
        member_count += schedule->groups[i].size;
    struct group *groups = arena_try_alloc(arena, schedule->group_count * sizeof(struct group) +
                                                      member_count * sizeof(struct group_member));
    if (!groups || !state)
        return false;
    struct counter_arrays arrays = counter_state_arrays(state, &schedule->layout);
    struct group_member *members = (struct group_member *)(groups + schedule->group_count);
    for (size_t i = 0; i < schedule->group_count; i++) {
        const struct schedule_group *spec = &schedule->groups[i];
        groups[i] = (struct group){.spec = spec,
                                   .layout = &schedule->layout.groups[i],
                                   .members = members,
                                   .members_end = members + spec->size,
                                   .leader_slot = spec->members[0].slot,
                                   .bases = arrays.bases,
                                   .shared_leader = &arrays.leaders[i]};
        members += spec->size;
    }
    *counters = (struct counters){
        .software = {.schedule = schedule, .groups = groups, .state = state},
        .hardware = {.groups = groups + schedule->software_group_count,
                     .end = groups + schedule->group_count,
                     .discarded = arrays.discarded,
                     .is_hybrid = schedule->layout.is_hybrid},
        .counted = arrays.counted,
        .discarded = arrays.discarded,
    };
    return true;
}

void counters_open(struct counters *counters, const void *owner)
{
    for (size_t slot = 0; slot < counters->software.schedule->slot_count; slot++) {
        STORE(counters->counted[slot], 0);
        STORE(counters->discarded[slot], 0);
    }
    for (struct group *group = counters->software.groups; group != counters->hardware.end; group++)
        group->owner = owner;
    hardware_open(&counters->hardware, counters->counted);
    software_open(&counters->software, counters_into(counters, counters->discarded));
    struct hardware *hardware = &counters->hardware;
    hardware->brief_ticks = 2 * counters->software.brief_ticks * (hardware->end - hardware->groups);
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

bool counters_are_unread(const struct counters *counters)
{
    const struct group *first = counters->software.groups;
    return counters->counted[SLOT_GROUPS_FORBIDDEN] && first != counters->hardware.end &&
           group_is_open(first);
}
