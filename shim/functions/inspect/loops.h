/* A function's jumps to its own entry, which reach the patch as a call would. */
#pragma once

#include "functions/inspect/selection.h"

/* TRAIT_LOOPS and TRAIT_JUMPS_AWAY, or 0 if no loop starts at its entry. It decodes all of it. */
unsigned loops_at_entry(const struct binary *binary, const struct function *function);
