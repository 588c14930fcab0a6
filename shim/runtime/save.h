/* Writes every thread's rows as they stand. Async-signal-safe, and preserves errno. */
#pragma once

void save_checkpoint(void);

/* `how` is the .ini's `ended`. It may be called again, as an exit can still turn into a crash. */
void save_final(const char *how);
/* The process goes on after all, as when an exec has failed. */
void save_retract_final(void);
/* The process may go on. If it does, the next checkpoint replaces the final result. */
void save_may_be_outlived(void);

/* Writes a checkpoint and keeps its files open, as the process may soon be unable to open any. */
void save_before_sandbox(void);
