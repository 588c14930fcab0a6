/* One open group of perf events. */
#pragma once

#include "counters/perf_event.h"
#include "counters/schedule.h"
#include "counters/state.h"

/* A page's lock is even whenever its own thread looks. */
enum { STALE_LOCK = 1 };

struct group_member {
    const struct perf_event_mmap_page *page; /* unless it is mapped, one whose index is 0 */
    uint64_t base; /* the slot's total when the event was opened, less the width's sign bit */
    struct descriptor descriptor;
};

/* Of a hardware counter. */
struct counter_width {
    uint64_t mask;
    uint64_t sign_bit;
};

struct group {
    struct group_member *members;
    struct group_member *members_end;
    /* These two save a marker some instructions. */
    const struct perf_event_mmap_page *leader_page;
    size_t leader_slot; /* in a hardware group, the other members' follow it */
    struct counter_width width;
    uint32_t lock;   /* of the leader's page, when the times were last read */
    bool is_waiting; /* the marker under way found it off the PMU */
    bool is_mapped;
    /* What the last read() added to its times. */
    uint64_t new_running_ns;
    uint64_t new_missed_ns;
    const struct schedule_group *spec;
    const struct layout_group *layout;
    /* In the thread's counter_state. */
    uint64_t *bases;
    struct descriptor *shared_leader;
    const void *owner; /* for group_opened */
};

/* Unless it is NULL, it is told of each group that group_open() has started. */
extern void (*group_opened)(const struct group *group) __attribute__((visibility("hidden")));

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
/* Marks the loss if the leader cannot be read. */
bool group_read_leader(const struct descriptor *leader, const struct layout_group *layout,
                       struct tally tally, struct group_reading *reading);
bool group_read(const struct group *group, struct tally tally, struct group_reading *reading);
/* After a failed read: whether the program closed our descriptor, and the group can start anew. */
bool group_was_closed(const struct group *group);
void group_take_counts(const struct layout_group *layout, const uint64_t bases[],
                       struct tally tally, const struct group_reading *reading);
void group_take_times(const struct layout_group *layout, const uint64_t bases[], struct tally tally,
                      const struct group_reading *reading);
void group_enable(const struct group *group, bool enable);
/* Maps every member's page, after which only the leader keeps a descriptor. */
bool group_map(struct group *group);
/* Returns whether the member may be read from user space. */
bool group_map_member(struct group *group, size_t seat);
void group_unmap(struct group *group);
void group_close(struct group *group);
