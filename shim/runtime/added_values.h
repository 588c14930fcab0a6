/* Adding to a value of the calling thread's innermost region. */
#pragma once

#include "base/common.h"

EXPORT void region_add(const char *name, double amount);

#pragma GCC visibility push(hidden)
/* For the shim's own values: see added_value_key(). Both preserve errno. */
void added_value_add(uint64_t key, double amount);
/* An amount is not known, so this row and those around it have no value. */
void added_value_lose(uint64_t key);
#pragma GCC visibility pop
