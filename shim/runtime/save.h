/* Writes every thread's rows as they stand. Async-signal-safe, and preserves errno. */
#pragma once

void save_checkpoint(void);

/* `how` is the .ini's `ended`. It may be called again, as an exit can still turn into a crash. */
void save_final(const char *how);
/* The process goes on after all: an exec failed, or a handler caught an abort(). */
void save_retract_final(void);
