/* PAPI's high-level regions. Fails unless every call succeeds. */
#include <papi.h>

#include "../functions/touch.h"

int main(void)
{
    int status = PAPI_hl_region_begin("solve");
    for (int step = 0; step < 3; step++) {
        status |= PAPI_hl_region_begin("step");
        touch(100);
        status |= PAPI_hl_read("step");
        status |= PAPI_hl_region_end("step");
    }
    status |= PAPI_hl_region_end("solve");
    status |= PAPI_hl_stop();
    return status != PAPI_OK;
}
