/* Whether the caller is in a signal handler. Where that cannot be found out, these say yes. */
#pragma once

#include <stdbool.h>

bool handler_stack_is_in_use(void);
bool handler_may_be_running(void);
