/*
 * One thread's hardware groups. Counts come from the registers where that is allowed. While the
 * lock of a group's page stands still, the group has not left or joined the PMU, so its times
 * follow the clock; once the lock has moved, they have to catch up with the kernel's.
 */
#pragma once

#include "counters/group.h"

enum { MAX_LONE_GROUP_SIZE = 12 };

/*
 * A thread's only group, in the form that is quickest to read. Markers then keep their totals here,
 * and the thread's `counted` lags until hardware_settle() or hardware_charge().
 */
struct lone_group {
    struct counter_width width;
    size_t leader_offset; /* of its slot, in bytes */
    ptrdiff_t last_seat;
    uint32_t lock;
    bool is_used;
    bool was_declined;
    int64_t counted_at; /* the tick up to which `counted` has the running time */
    const struct perf_event_mmap_page *pages[MAX_LONE_GROUP_SIZE];
    uint64_t counts[MAX_LONE_GROUP_SIZE];
};

struct hardware {
    struct group *groups;
    struct group *end;
    uint64_t *rseq_cs;      /* see pmu_register.h */
    int64_t charged_at;     /* in ticks */
    int64_t ns_per_tick_32; /* scaled by 2^32 */
    int64_t brief_ticks;    /* enough to read every group, and too short to hide much else */
    int64_t marker_tick;    /* when an end marker that went on to its slow path began to read */
    uint64_t *discarded;
    uint64_t unused_rseq_cs;
    uint64_t catch_ups;
    bool is_hybrid;
    bool mapped;
    bool has_caught_up;     /* in the last hardware_settle(), which is work to be discarded */
    uint8_t core_type;      /* that the thread was last seen on */
    uint8_t core_types_met; /* a bit each, for the caller to set */
    struct lone_group lone;
};

void hardware_open(struct hardware *hardware, const uint64_t counted[]);
/* Turns on user-space reads, where they are allowed and cheaper. Worth it once a thread marks. */
void hardware_map(struct hardware *hardware);
/* If it returns true, markers may use the lone_charge functions, and no others of user_read.h. */
bool hardware_use_lone_group(struct hardware *hardware, const uint64_t counted[]);
void hardware_charge(struct hardware *hardware, struct tally tally, int64_t now);
/* After a marker has read the registers: charges whatever the registers and the clock do not give.
 */
void hardware_settle(struct hardware *hardware, struct tally tally);
/* Stops every group but those of one multiplex set, or starts them all again. */
#define EVERY_MULTIPLEX_SET SIZE_MAX
void hardware_run_only(struct hardware *hardware, size_t multiplex_set);
void hardware_close(struct hardware *hardware);

ALWAYS_INLINE bool hardware_has_groups(const struct hardware *hardware)
{
    return hardware->groups != hardware->end;
}

ALWAYS_INLINE bool hardware_is_on_new_core_type(const struct hardware *hardware)
{
    return hardware->is_hybrid && !(hardware->core_types_met >> hardware->core_type & 1);
}
