/* Whether perf_event_open() may be called at all, given that a seccomp filter can kill for it. */
#pragma once

#include <stdbool.h>

/* The first call decides; under a filter, it tries the call in a throwaway child. */
bool permission_to_open(void);
bool permission_is_filtered(void);
/* Whether the program, which started without a filter, has installed one. */
bool permission_has_new_filter(void);
