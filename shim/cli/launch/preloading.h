/* Getting the shim into a program. */
#pragma once

#include "config/marker_tools.h"

/* The environment with the shim preloaded, or NULL after saying why there is none. */
char **preloading_environment(struct arena *arena, char **environment, tool_set markers);

bool preloading_is_executable(const char *path);

/* Why the dynamic linker will not load the shim into this command, or NULL. */
const char *preloading_obstacle(struct arena *arena, const char *command);

/* The file that PATH gives for a command, or NULL. */
const char *preloading_search(struct arena *arena, const char *command);
