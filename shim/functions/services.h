/* The functions that are patched so that function regions change nothing and end on time. */
#pragma once

#include "functions/inspect/selection.h"
#include "functions/site.h"

void services_prepare(struct selection_request *request);
const struct hook *services_find_hook(const struct binary *binary, const char *symbol);

void hooks_expect(struct selection_request *request, const struct hook hooks[], size_t count);
const struct hook *hook_among(const struct hook hooks[], size_t count, const char *symbol);
