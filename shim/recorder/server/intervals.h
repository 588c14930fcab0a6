/* With `interval`: when each process is looked at, and how much of its series it may keep. */
#pragma once

#include "recorder/server/member.h"

/* Starts the member's series, if it asks for one. */
void intervals_add(struct member *member);
void intervals_remove(struct member *member);
/* Before its result is written. */
void intervals_describe(const struct member *member, struct process_info *process);

/* Ends the intervals that are due. Returns when to call it again. */
int64_t intervals_tend(struct member *members);
