/*
 * LIKWID's marker API as regionstat's markers, for source that is to build without LIKWID. Put this
 * directory on the include path, and drop -llikwid. The rest of LIKWID's API is not here.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef REGIONSTAT_LIKWID_H
#define REGIONSTAT_LIKWID_H

#include "../regionstat.h"

static inline int likwid_markerStartRegion(const char *name)
{
    REGION_BEGIN(name);
    return 0;
}

static inline int likwid_markerStopRegion(const char *name)
{
    REGION_END(name);
    return 0;
}

/* As from LIKWID without its launcher: no events, no time and no calls. */
static inline void likwid_markerGetRegion(const char *name, int *event_count, double *events,
                                          double *seconds, int *calls)
{
    (void)name;
    (void)events;
    if (event_count)
        *event_count = 0;
    if (seconds)
        *seconds = 0;
    if (calls)
        *calls = 0;
}

#define REGIONSTAT_IGNORE_(function)  \
    static inline void function(void) \
    {                                 \
    }
#define REGIONSTAT_IGNORE_NAME_(function)        \
    static inline int function(const char *name) \
    {                                            \
        (void)name;                              \
        return 0;                                \
    }

REGIONSTAT_IGNORE_(likwid_markerInit)
REGIONSTAT_IGNORE_(likwid_markerThreadInit)
REGIONSTAT_IGNORE_(likwid_markerNextGroup)
REGIONSTAT_IGNORE_(likwid_markerClose)
REGIONSTAT_IGNORE_NAME_(likwid_markerRegisterRegion)
REGIONSTAT_IGNORE_NAME_(likwid_markerResetRegion)
REGIONSTAT_IGNORE_NAME_(likwid_markerWriteFile)

/* Source for LIKWID 4 finds the macros here. */
#include "likwid-marker.h"

#endif
