/*
 * Cuts time into slices. At the end of each it reads the socket events, looks at every process that
 * asked for them, and shares each socket's gain among the rows that ran there, by CPU time.
 */
#pragma once

#include "recorder/server/member.h"

/* For each member as it comes and goes. They do nothing for one without socket events. */
void sharing_add(struct member *member);
void sharing_remove(struct member *member);

/* Opens the counters that the member lacks, if it may. Returns 0 or an errno. */
int sharing_start(struct member *member, bool may_open);
/* In place of member_look(), for any member. */
bool sharing_look(struct member *member);
/* Ends the slice if that is due, and returns when it next is. */
int64_t sharing_tend(void);
/* For a checkpoint. */
void sharing_end_slice(void);
/* Whether some process has socket events. */
bool sharing_is_on(void);
/* Ends the slice, or returns false if the counters and the rows could not be read at one time. */
bool sharing_end_interval(void);
/* Before its result is written: one that has ended gets its part of the present slice. */
void sharing_settle(struct member *member);
