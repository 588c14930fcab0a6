/* Counts known work with the shim's own counters. */
#pragma once

#include "cli/render/grid.h"

/* Returns whether everything that could be counted came out right. */
bool self_test_print(struct arena *arena, const struct terminal *terminal);
