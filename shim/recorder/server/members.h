/* The run's processes on this host: their coming and going, and when each one's result is written.
 */
#pragma once

#include "recorder/server/member.h"

/* Takes over `pidfd`, which may be -1. */
void members_add(pid_t pid, uint64_t store_id, int store_fd, int pidfd);
struct member *members_find(pid_t pid, uint64_t store_id);
size_t members_count(void);

void members_finish(struct member *member, uint32_t request);
void members_resume(struct member *member);
void members_note_death(struct member *member);
/* If it is not `asked` for, it passes over processes that are new or want none. */
void members_checkpoint_all(bool asked);

/* Does some of what is due. Returns when to call it again, which is now while results are due. */
int64_t members_tend(void);
/* Whether every result that was due has been written. */
bool members_are_current(void);
