/*
 * Markers for tools whose end has no name. Each thread keeps the names that it has pushed, so that
 * such an end follows the same rules as any other. An `owner` is whatever has a stack of its own in
 * the tool: an ITT domain, a Caliper attribute. The connector calls the first two.
 */
#pragma once

#include "base/common.h"

/* In place of the length of a name that ends in a NUL and lasts for good, and so needs no copy. */
#define NAME_LASTS SIZE_MAX

/* Any other `name` need not end in a NUL, and need only last for the call. */
EXPORT void regionstat_push(uintptr_t owner, const char *name, size_t length);
/* Ends the owner's innermost region, if it has one. */
EXPORT void regionstat_pop(uintptr_t owner);
/* Ends the owner's innermost region of this name. None of its names may be one that lasts. */
void pushed_names_end(uintptr_t owner, const char *name, size_t length);
