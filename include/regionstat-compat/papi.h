/*
 * PAPI's high-level regions as regionstat's markers, for source that is to build without PAPI. Put
 * this directory on the include path, and drop -lpapi. Event sets are not here, so source that
 * reads counters itself does not compile.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef REGIONSTAT_PAPI_H
#define REGIONSTAT_PAPI_H

#include "../regionstat.h"

/* A function of such a name in the program would be taken for the tool's own. */
#define REGIONSTAT_PAPI_ static __inline__ __attribute__((__always_inline__))

#define PAPI_OK 0
#define PAPI_MAX_STR_LEN 128
#define PAPI_VER_CURRENT 0x07000000

REGIONSTAT_PAPI_ int PAPI_hl_region_begin(const char *name)
{
    REGION_BEGIN(name);
    return PAPI_OK;
}

REGIONSTAT_PAPI_ int PAPI_hl_region_end(const char *name)
{
    REGION_END(name);
    return PAPI_OK;
}

REGIONSTAT_PAPI_ int PAPI_hl_read(const char *name)
{
    (void)name;
    return PAPI_OK;
}

REGIONSTAT_PAPI_ int PAPI_hl_stop(void)
{
    return PAPI_OK;
}

/* What programs call around those. */

REGIONSTAT_PAPI_ int PAPI_library_init(int version)
{
    return version;
}

REGIONSTAT_PAPI_ int PAPI_thread_init(unsigned long (*thread_id)(void))
{
    (void)thread_id;
    return PAPI_OK;
}

REGIONSTAT_PAPI_ void PAPI_shutdown(void)
{
}

REGIONSTAT_PAPI_ char *PAPI_strerror(int status)
{
    static char texts[][16] = {"no error", "unknown error"};
    return texts[status != PAPI_OK];
}

#endif
