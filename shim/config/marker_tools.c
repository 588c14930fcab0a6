#include "config/marker_tools.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/text.h"

#define OLD_KOKKOS_VARIABLE "KOKKOS_PROFILE_LIBRARY"

const char *marker_tool_name(enum marker_tool tool)
{
    static const char names[TOOL_COUNT][8] = {"likwid", "papi", "caliper", "itt", "kokkos"};
    return names[tool];
}

const char *marker_tools_list(struct arena *arena, tool_set tools)
{
    const char *list = "";
    for (enum marker_tool tool = 0; tool < TOOL_COUNT; tool++) {
        if (tools & TOOL_BIT(tool))
            list = arena_join(arena, STRINGS(list, *list ? "," : "", marker_tool_name(tool)));
    }
    return list;
}

const char *marker_tools_find_connector(struct arena *arena, const char *shim)
{
    char *path = arena_alloc(arena, PATH_MAX + sizeof(CONNECTOR_NAME));
    if (!realpath(shim, path))
        return NULL;
    stpcpy(basename(path), CONNECTOR_NAME);
    return access(path, R_OK) == 0 ? path : NULL;
}

static char **with(struct arena *arena, char **environment, const char *name, const char *value)
{
    const char *before = environment_get(environment, name);
    return strcmp(before ? before : "", value) == 0
               ? environment
               : environment_with(arena, environment, name, value);
}

char **marker_tools_connect_old_kokkos(struct arena *arena, char **environment,
                                       const char *connector)
{
    return with(arena, environment, OLD_KOKKOS_VARIABLE, connector);
}

char **marker_tools_environment(struct arena *arena, char **environment, tool_set tools,
                                const char *connector)
{
    if (tools & TOOL_BIT(TOOL_CALIPER)) {
        environment = with(arena, environment, "CALI_CONFIG", "");
        environment = with(arena, environment, "CALI_SERVICES_ENABLE", "");
    }
    if (connector && tools & TOOL_BIT(TOOL_ITT))
        environment = with(arena, environment, "INTEL_LIBITTNOTIFY64", connector);
    if (connector && tools & TOOL_BIT(TOOL_KOKKOS)) {
        environment = with(arena, environment, "KOKKOS_TOOLS_LIBS", connector);
        /* Kokkos aborts if the two differ. */
        if (environment_get(environment, OLD_KOKKOS_VARIABLE))
            environment = marker_tools_connect_old_kokkos(arena, environment, connector);
    }
    return environment;
}
