/* Whether perf_event_open() may be called at all, given that a seccomp filter can kill for it. */
#pragma once

#include <stdbool.h>

/* The first call decides; under a filter, it tries the call in a throwaway child. */
bool permission_to_open(void);
bool permission_is_filtered(void);
/* A second filter looks like the first, so under one, the program's intent has to do. */
void permission_expect_new_filter(void);
/* Whether the program has installed a filter that was not tried. */
bool permission_has_new_filter(void);
