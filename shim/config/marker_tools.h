/* The other tools whose markers `[regions] markers` takes over. */
#pragma once

#include "base/arena.h"

enum marker_tool { TOOL_LIKWID, TOOL_PAPI, TOOL_CALIPER, TOOL_ITT, TOOL_KOKKOS, TOOL_COUNT };

typedef unsigned tool_set;
#define TOOL_BIT(tool) ((tool_set)1 << (tool))
#define ALL_TOOLS (TOOL_BIT(TOOL_COUNT) - 1)
/* These load a library that the environment names, and call it. */
#define CONNECTED_TOOLS (TOOL_BIT(TOOL_ITT) | TOOL_BIT(TOOL_KOKKOS))

#define CONNECTOR_NAME "libregionstat-connector.so"

/* As the key spells it. */
const char *marker_tool_name(enum marker_tool tool);
/* As the key takes them: "likwid,papi". */
const char *marker_tools_list(struct arena *arena, tool_set tools);

/* The connector's full path, beside the shim's; or NULL if it is not there. */
const char *marker_tools_find_connector(struct arena *arena, const char *shim);
/* The environment in which these tools call `connector`, unless that is NULL, and count nothing. */
char **marker_tools_environment(struct arena *arena, char **environment, tool_set tools,
                                const char *connector);
/* The same for Kokkos before 3.7. Later releases warn of the variable that it reads. */
char **marker_tools_connect_old_kokkos(struct arena *arena, char **environment,
                                       const char *connector);
