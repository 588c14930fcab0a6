#include "functions/annotations/annotations.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "functions/annotations/adapter.h"
#include "functions/omissions.h"
#include "functions/services.h"

/* No pattern has a comma. */
#define TOOL_MARK ",markers"

/* Kokkos::initialize(InitArguments), by value and by reference. */
static const char old_kokkos_symbols[][48] = {"_ZN6Kokkos10initializeENS_13InitArgumentsE",
                                              "_ZN6Kokkos10initializeERKNS_13InitArgumentsE"};

static struct {
    tool_set tools;
    const char *connector;
    bool has_met_tool;
} state;

/* NULL for a tool that is not asked for, or that calls the connector. */
static const struct adapter *adapter_of(enum marker_tool tool)
{
    static const struct adapter *const adapters[TOOL_COUNT] = {[TOOL_LIKWID] = &likwid_adapter,
                                                               [TOOL_PAPI] = &papi_adapter,
                                                               [TOOL_CALIPER] = &caliper_adapter};
    return state.tools & TOOL_BIT(tool) ? adapters[tool] : NULL;
}

static void omit(struct arena *lasting, tool_set tools, const char *reason)
{
    omissions_add(lasting,
                  arena_printf(lasting, "the markers of %s", marker_tools_list(lasting, tools)),
                  reason);
}

bool annotations_prepare(struct arena *lasting, struct selection_request *request, tool_set tools)
{
    state.tools = tools;
    for (enum marker_tool tool = 0; tool < TOOL_COUNT; tool++) {
        const struct adapter *adapter = adapter_of(tool);
        if (adapter)
            hooks_expect(request, adapter->hooks, adapter->hook_count);
    }
    Dl_info shim;
    if (tools & CONNECTED_TOOLS && dladdr(&state, &shim))
        state.connector = marker_tools_find_connector(lasting, shim.dli_fname);
    environ = marker_tools_environment(lasting, environ, tools, state.connector);
    if (state.connector || !(tools & CONNECTED_TOOLS))
        return true;
    omit(lasting, tools & CONNECTED_TOOLS, CONNECTOR_NAME " is not beside libregionstat.so");
    state.tools &= ~CONNECTED_TOOLS;
    return false;
}

const struct hook *annotations_find_hook(const char *symbol)
{
    const struct hook *hook = NULL;
    for (enum marker_tool tool = 0; tool < TOOL_COUNT && !hook; tool++) {
        const struct adapter *adapter = adapter_of(tool);
        hook = adapter ? hook_among(adapter->hooks, adapter->hook_count, symbol) : NULL;
    }
    return hook;
}

static void note_tool(void)
{
    if (!state.has_met_tool)
        omissions_mark_match(TOOL_MARK);
    state.has_met_tool = true;
}

/* Returns NULL, or why the tool's markers in this object will be missed. */
static const char *adopt_hooks(struct arena *lasting, struct object *object,
                               const struct adapter *adapter)
{
    const char *refusal = NULL;
    void *context = NULL;
    for (struct function *function = object->selection.functions;
         function < object->selection.functions + object->selection.count; function++) {
        const struct hook *hook = function->hook;
        if ((uintptr_t)hook - (uintptr_t)adapter->hooks >= adapter->hook_count * sizeof(*hook))
            continue;
        note_tool();
        if (!function->moved || !function->site) {
            refusal = arena_printf(lasting, "%s in %s cannot be patched: %s", hook->symbol,
                                   object->binary.file_name, function->refusal);
            continue;
        }
        /* A region around a marker would end the marker's region with it. */
        function->site->name = NULL;
        function->refusal = "it is a marker, which --markers takes over";
        if (adapter->make_context && !context &&
            !(context = adapter->make_context(lasting, object)))
            return arena_printf(lasting, "%s lacks symbols that are needed to read them",
                                object->binary.file_name);
        STORE_RELEASE(function->site->context, context);
    }
    return refusal;
}

static bool is_old_kokkos(const struct binary *binary)
{
    for (size_t i = 0; i < COUNT_OF(old_kokkos_symbols); i++) {
        if (binary_find_symbol(binary, old_kokkos_symbols[i]))
            return true;
    }
    return false;
}

bool annotations_adopt(struct arena *lasting, struct object *object)
{
    const struct binary *binary = &object->binary;
    /* What is built with the compatibility headers has our own markers in place of a tool's. */
    const char *const own_marker[] = {"region_begin"};
    if (strcmp(binary->file_name, CONNECTOR_NAME) == 0 ||
        (!state.has_met_tool && binary_imports_any(binary, own_marker, COUNT_OF(own_marker))))
        note_tool();
    if (state.tools & TOOL_BIT(TOOL_KOKKOS) && is_old_kokkos(binary))
        environ = marker_tools_connect_old_kokkos(lasting, environ, state.connector);
    bool is_whole = true;
    for (enum marker_tool tool = 0; tool < TOOL_COUNT; tool++) {
        const struct adapter *adapter = adapter_of(tool);
        const char *refusal = adapter ? adopt_hooks(lasting, object, adapter) : NULL;
        if (refusal)
            omit(lasting, TOOL_BIT(tool), refusal);
        is_whole &= !refusal;
    }
    return is_whole;
}

bool annotations_judge(struct arena *lasting)
{
    if (!state.tools || state.has_met_tool || omissions_has_match(TOOL_MARK))
        return false;
    omit(lasting, state.tools, "none were found; a library that is linked in needs its symbols");
    return true;
}
