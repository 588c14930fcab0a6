/*
 * One thread's hardware groups. Counts come from the registers where that is allowed. While the
 * lock of a group's page stands still, the group has not left or joined the PMU, so its times
 * follow the clock; once the lock has moved, read() gives them.
 */
#pragma once

#include "counters/group.h"

struct hardware {
    struct group *groups;
    struct group *end;
    int64_t charged_at;     /* in ticks */
    int64_t ns_per_tick_32; /* scaled by 2^32 */
    int64_t caught_up_at;
    uint64_t unsettled_ns; /* the time since the last charge, for groups that are unsettled */
    uint64_t *discarded;
    bool mapped;
};

void hardware_open(struct hardware *hardware, const uint64_t counted[]);
/* Turns on user-space reads, where they are allowed and cheaper. Worth it once a thread marks. */
void hardware_map(struct hardware *hardware);
void hardware_charge(struct hardware *hardware, struct tally tally, int64_t now);
/* For the groups that the registers did not settle: those not mapped, waiting or moved. */
void hardware_charge_the_rest(struct hardware *hardware, struct tally tally);
/* Stops every group but those of one turn, or with EVERY_MULTIPLEX_SET starts them all again. */
#define EVERY_MULTIPLEX_SET SIZE_MAX
void hardware_run_only(struct hardware *hardware, size_t multiplex_set);
void hardware_close(struct hardware *hardware);

ALWAYS_INLINE bool hardware_has_groups(const struct hardware *hardware)
{
    return hardware->groups != hardware->end;
}
