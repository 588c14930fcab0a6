/* Tells those whose program has another tool's markers that --markers would measure them. */
#pragma once

#include "config/marker_tools.h"

/* Looks at the command and at the programs among its arguments, for tools that are not `taken`. */
void marker_hint_give(struct arena *arena, char *const argv[], tool_set taken);
