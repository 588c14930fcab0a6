/* An alternate signal stack for each thread, so that results survive a stack overflow. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Leaves a stack of the program's own in place. */
void signal_stack_install(void);
void signal_stack_remove(void);
bool signal_stack_is_ours(const stack_t *stack);
/* Whether the caller is running on an alternate stack, ours or the program's. */
bool signal_stack_is_in_use(void);
/* False only if the caller is certainly in no signal handler. */
bool signal_handler_may_be_running(void);
