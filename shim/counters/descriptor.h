/*
 * The perf descriptors that threads keep. The program knows nothing of them: they take few of its
 * numbers and high ones, and it may close or replace them at any time.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A zeroed struct is a closed descriptor, as the kernel's event ids start at 1. */
struct descriptor {
    uint64_t id;
    int fd;
    uint8_t within_limit;
};

/* Closes any descriptor, and returns a copy that is out of the program's way, or -1. */
int descriptor_move_away(int fd, bool *within_limit);

/* Takes over a new event's descriptor. If there is no room, closes it and returns false. */
bool descriptor_adopt(struct descriptor *descriptor, int fd);
/* Whether the number still names our event. Ask before every use. */
bool descriptor_is_ours(const struct descriptor *descriptor);
void descriptor_close(struct descriptor *descriptor);

/* Gives up one counter so that a full table has room for a result file. */
bool descriptors_sacrifice_one(void);
/* In a forked child, where they would go on reading the parent's counts. */
void descriptors_close_inherited(void);
