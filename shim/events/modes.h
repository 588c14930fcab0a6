/* The modifiers u, k and h, which choose where an event counts. They go on any kind of name. */
#pragma once

#include "events/catalog.h"

enum { MODE_USER = 1, MODE_KERNEL = 2, MODE_HYPERVISOR = 4, MODES_GIVEN = 8 };

/* Takes the modifiers out of `name`, and returns the modes: 0 if it has none. */
unsigned modes_take(char *name);

struct named_event modes_apply(struct catalog *catalog, struct named_event event, unsigned modes);
