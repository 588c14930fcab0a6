/* Whether perf_event_open() may be called at all, given that a seccomp filter can kill for it. */
#pragma once

#include <stdbool.h>

/* The first call decides; under a filter, it tries the call in a throwaway child. */
bool permission_to_open(void);
bool permission_is_filtered(void);
