/* Call paths as results spell them: "/solve/assemble", with "\" before a "/" or "\" in a name. */
#pragma once

#include <stddef.h>

#include "base/arena.h"

/* Where the last name's "/" stands; 0 for the root. */
size_t path_last_slash(const char *path, size_t length);
/* 0 for the root. */
size_t path_depth(const char *path, size_t length);
/* The last name with its escapes undone, or "(thread)" for the root. */
const char *path_region(struct arena *arena, const char *path);
