/*
 * LIKWID's marker API as regionstat's markers, for source that is to build without LIKWID. Put this
 * directory on the include path, and drop -llikwid. The rest of LIKWID's API is not here.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef REGIONSTAT_LIKWID_H
#define REGIONSTAT_LIKWID_H

#include "../regionstat.h"

/* A function of such a name in the program would be taken for the tool's own. */
#define REGIONSTAT_LIKWID_ static __inline__ __attribute__((__always_inline__))

REGIONSTAT_LIKWID_ int likwid_markerStartRegion(const char *name)
{
    REGION_BEGIN(name);
    return 0;
}

REGIONSTAT_LIKWID_ int likwid_markerStopRegion(const char *name)
{
    REGION_END(name);
    return 0;
}

/* As from LIKWID without its launcher: no events, no time and no calls. */
REGIONSTAT_LIKWID_ void likwid_markerGetRegion(const char *name, int *event_count, double *events,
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

#define REGIONSTAT_IGNORE_(function)       \
    REGIONSTAT_LIKWID_ void function(void) \
    {                                      \
    }
#define REGIONSTAT_IGNORE_NAME_(function)             \
    REGIONSTAT_LIKWID_ int function(const char *name) \
    {                                                 \
        (void)name;                                   \
        return 0;                                     \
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
