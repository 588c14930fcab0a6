/*
 * What a row's slots mean: as much of a schedule as it takes to turn slots into counts. It is plain
 * numbers, so that a store can hold it for a reader in another process.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "events/event.h"

/* A row keeps its counts in an array of slots. These come first; each group's follow. */
enum {
    SLOT_OFF_CPU_NS, /* task-clock is wall time less this */
    SLOT_FAULTS,
    SLOT_SWITCHES,
    /* Each of the rest is not 0 if: */
    SLOT_FROM_RUSAGE,      /* getrusage() stood in for the fault counter */
    SLOT_UNREAD,           /* a thread's usage could not be read from outside */
    SLOT_USAGE_FORBIDDEN,  /* a seccomp filter kept a marker from reading the first three */
    SLOT_GROUPS_FORBIDDEN, /* or from reading a group */
    FIXED_SLOTS
};

/* A group's own slots, from its first_slot. A software group has only the first. */
enum {
    GROUP_LOST,
    GROUP_RUNNING_NS,
    GROUP_MISSED_NS,
    /* The markers that found it running, and waiting; complete only on a hybrid CPU. */
    GROUP_RUNNING_READS,
    GROUP_MISSED_READS,
    HARDWARE_GROUP_SLOTS
};

enum { MAX_GROUP_SIZE = 32 };

struct layout_group {
    uint16_t first_slot;
    uint8_t is_hardware;
    uint8_t size;
    uint8_t core_type;
    uint32_t counts_markers; /* a bit for each member that the markers' own work adds to */
    uint16_t slots[MAX_GROUP_SIZE];
};

/* A raw event, as it enters a column. On a hybrid CPU it has a part for each kind of core. */
struct layout_term {
    int32_t factor;
    uint8_t source; /* enum event_source */
    uint8_t part_count;
    /* A kind of core without a part then adds an unknown count, and otherwise none. */
    uint8_t is_for_all_cores;
    uint64_t value_key; /* of an added value, which is in no slot */
    struct {
        uint16_t group;
        uint16_t slot;
    } parts[MAX_CORE_TYPES];
};

/* One of a result's events. It has no terms if it is not counted. */
struct layout_column {
    uint32_t first_term;
    uint32_t term_count;
};

struct slot_layout {
    size_t slot_count;
    struct layout_group *groups; /* software groups first */
    size_t group_count;
    struct layout_term *terms;
    size_t term_count;
    struct layout_column *columns;
    size_t column_count;
    uint8_t counts_software;
    uint8_t compensates;
    uint8_t is_hybrid;
};

struct schedule;
struct slot_layout layout_of(struct arena *arena, const struct schedule *schedule);

bool layout_has_value(const struct slot_layout *layout, uint64_t key);

/* Whether every index is within its array. */
bool layout_is_sound(const struct slot_layout *layout);
