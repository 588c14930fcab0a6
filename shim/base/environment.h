/* The environment without getenv() and setenv(), which a program such as bash replaces. */
#pragma once

#include "base/arena.h"

/* Returns NULL for a variable that is unset or empty. */
const char *environment_get(char *const environment[], const char *name);

/* Returns a copy of the list in which `name` is `value`. */
char **environment_with(struct arena *arena, char *const environment[], const char *name,
                        const char *value);

/* Whether the process runs under Valgrind, which preloads a library of its own. */
bool environment_has_valgrind(char *const environment[]);
