/* Sees that the result is written as the process ends. Async-signal-safe, and preserves errno. */
#pragma once

#include "store/records.h"

/* Without a recorder, writes an .ini by which a process that is killed is known. */
void save_start(void);

/* For exit(), where the process writes for itself if it can. */
void save_at_exit(int status);
/* For any other end. Either may be called again, as an exit can still turn into a crash. */
void save_final(struct ending ending);
/* The process goes on after all, as when an exec has failed. */
void save_retract_final(void);
/* The process may go on. If it does, the next checkpoint replaces the final result. */
void save_may_be_outlived(void);
