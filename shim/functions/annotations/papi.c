/* PAPI's high-level regions. Its Fortran bindings call these too. */
#include "base/common.h"
#include "functions/annotations/adapter.h"

static const struct hook hooks[] = {
    REPLACE("PAPI_hl_region_begin", adapter_begin),
    REPLACE("PAPI_hl_region_end", adapter_end),
    REPLACE("PAPI_hl_read", adapter_succeed),
    REPLACE("PAPI_hl_stop", adapter_succeed),
};

const struct adapter papi_adapter = {hooks, COUNT_OF(hooks), NULL};
