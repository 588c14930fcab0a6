/*
 * The connector is a library of its own, which Kokkos and ITT load by its path and search for their
 * names. So the shim need export none of them. In a process without the shim, it does nothing.
 */
#pragma once

#include "functions/annotations/pushed_names.h"

#pragma weak regionstat_push
#pragma weak regionstat_pop

ALWAYS_INLINE void connector_push(uintptr_t owner, const char *name, size_t length)
{
    if (likely(regionstat_push))
        regionstat_push(owner, name, length);
}

ALWAYS_INLINE void connector_pop(uintptr_t owner)
{
    if (likely(regionstat_pop))
        regionstat_pop(owner);
}
