/* What stands in for the functions of a tool whose library is patched. */
#pragma once

#include <stddef.h>

#include "functions/object.h"

struct adapter {
    const struct hook *hooks;
    size_t hook_count;
    /* Makes the context of its sites in an object, or gives NULL if it cannot. May be NULL. */
    void *(*make_context)(struct arena *lasting, const struct object *object);
};

extern const struct adapter likwid_adapter;
extern const struct adapter papi_adapter;
extern const struct adapter caliper_adapter;

#define REPLACE(symbol, function)                           \
    {                                                       \
        symbol, SERVICE_REPLACE, (any_function *)(function) \
    }

/* LIKWID and PAPI both take a name, and give 0 for success. */
int adapter_begin(const char *name);
int adapter_end(const char *name);
int adapter_succeed(void);
