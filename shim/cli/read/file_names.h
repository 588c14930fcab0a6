/* The names of result files and of their directories. */
#pragma once

#include "base/arena.h"

/* Not hidden, and ending in `extension`. */
bool file_name_is_result(const char *name, const char *extension);
/* `path` must end in ".csv" or ".ini". */
const char *file_name_with_extension(struct arena *arena, const char *path, const char *extension);
const char *file_name_in(struct arena *arena, const char *directory, const char *name);
const char *file_name_parent(struct arena *arena, const char *path);
/* Absolute and without links, as far as the path exists. */
const char *file_name_resolved(struct arena *arena, const char *path);
