/* PAPI's high-level interface, which counts PAPI_EVENTS and writes a report at exit. */
#include <papi.h>

#define TOOL_BEGIN(name) require(PAPI_hl_region_begin(name))
#define TOOL_END(name) require(PAPI_hl_region_end(name))

static void require(int status)
{
    if (status != PAPI_OK)
        errx(1, "PAPI: %s", PAPI_strerror(status));
}
