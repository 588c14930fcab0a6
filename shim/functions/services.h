/* The functions that are patched so that function regions change nothing and end on time. */
#pragma once

#include "functions/inspect/binary.h"
#include "functions/site.h"

void services_prepare(void);
const struct hook *services_find_hook(const struct binary *binary, const char *symbol);

const struct hook *hook_among(const struct hook hooks[], size_t count, const char *symbol);
