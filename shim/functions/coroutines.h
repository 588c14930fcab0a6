/*
 * Coroutines that have stacks of their own. The calls on a thread's own stack stay open while
 * coroutines run, and hold their work. A coroutine's calls are suspended when it switches away, and
 * go on under whatever is open in the thread that resumes it.
 */
#pragma once

#include "functions/open_calls.h"

#pragma GCC visibility push(hidden)

/* Before a switch that will return to `stack`. Returns whether that return has to be seen. */
bool coroutines_switch(struct thread *thread, uintptr_t stack);
/* At a return to `stack` that ends no open call. Returns whether calls were suspended there. */
bool coroutines_resume(struct thread *thread, uintptr_t stack);
/* Stands for the switch by which the thread left its own stack; NULL while it runs there. */
const struct frame *coroutines_home(void);

#pragma GCC visibility pop
