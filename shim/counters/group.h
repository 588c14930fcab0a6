/* One open group of perf events, read with read(). */
#pragma once

#include "base/common.h"
#include "counters/descriptor.h"
#include "counters/perf_event.h"
#include "counters/schedule.h"

/* Where counts go: what is new since `counted` is added to `row`, and `counted` catches up. */
struct tally {
    uint64_t *counted;
    uint64_t *row;
};

ALWAYS_INLINE void tally_add(struct tally tally, size_t slot, uint64_t amount)
{
    uint64_t counted = tally.counted[slot] + amount;
    uint64_t charged = tally.row[slot] + amount;
    STORE(tally.counted[slot], counted);
    STORE(tally.row[slot], charged);
}

ALWAYS_INLINE void tally_advance(struct tally tally, size_t slot, uint64_t total)
{
    if ((int64_t)(total - tally.counted[slot]) > 0)
        tally_add(tally, slot, total - tally.counted[slot]);
}

struct group_member {
    const struct perf_event_mmap_page *page; /* NULL unless mapped */
    size_t unused_bits;                      /* above the hardware counter's width */
    size_t slot;
    uint64_t base; /* the slot's total when the event was opened */
    struct descriptor descriptor;
};

struct group {
    const struct schedule_group *spec;
    struct group_member *members;
    struct group_member *members_end;
    size_t running_slot; /* saves a marker an addition */
    uint32_t lock;       /* of the leader's page, when the times were last read */
    bool unsettled;      /* the marker under way has yet to charge its times */
    bool live;           /* and has read its counts from the registers */
    /* Added to the kernel's times, these give the slots' totals. */
    uint64_t running_base;
    uint64_t missed_base;
};

/* What read() gives for a group. */
struct group_reading {
    uint64_t size;
    uint64_t enabled_ns;
    uint64_t running_ns;
    uint64_t values[MAX_GROUP_SIZE];
};

/*
 * Opens and starts a group's events into `fds`; on failure, returns a negative errno and leaves
 * nothing open. A pinned group either runs at once or reads as ended.
 */
int group_open_events(const struct schedule_group *spec, bool pinned, int fds[]);
bool group_read_events(int leader_fd, size_t size, struct group_reading *reading);

/* Counting goes on from `counted`. */
bool group_open(struct group *group, const uint64_t counted[]);
bool group_is_open(const struct group *group);
/* These change nothing in the group, so any thread may call them. The first marks a loss. */
bool group_read(const struct group *group, struct tally tally, struct group_reading *reading);
void group_take_counts(const struct group *group, struct tally tally,
                       const struct group_reading *reading);
void group_enable(const struct group *group, bool enable);
/* Maps every member's page, after which only the leader keeps a descriptor. */
bool group_map(struct group *group);
/* Returns whether the member may be read from user space. */
bool group_map_member(struct group_member *member);
void group_unmap(struct group *group);
void group_close(struct group *group);
