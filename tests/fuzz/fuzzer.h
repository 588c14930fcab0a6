/* What the fuzzers share. */
#pragma once

#include <perfmon/pfmlib.h>
#include <stdint.h>
#include <stdlib.h>

#include "properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Takes the models in turn. libpfm4 is started once, and is then left running. */
static inline const char *model_for(size_t turn)
{
    static const char *const models[] = {"nhm", "spr", "adl", "zen4", "arm_v2", NULL};
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 0);
    pfm_initialize();
    return models[turn % COUNT_OF(models)];
}
