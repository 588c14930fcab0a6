/* Carries a thread's open regions into a new tree: a forked child's, or one with all the events. */
#pragma once

#include "runtime/thread.h"

/* Remembers the calling thread's open regions, in memory that a child inherits. */
void open_path_save(const struct thread *thread);
/* Begins them again in a tree that has just started. `had_tree`: there may have been some. */
void open_path_resume(struct thread *thread, bool had_tree);
void open_path_forget(void);
