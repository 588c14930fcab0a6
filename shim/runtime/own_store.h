/* The process's store: what goes into it besides threads, again in each forked child. */
#pragma once

#include "runtime/process.h"

/* Makes it, and hands it to the recorder. Leaves it without a header if there is no memory. */
void own_store_start(const struct plan *plan);
/* From now on it is a result. */
void own_store_describe(void);
void own_store_add_omission(const char *name, const char *reason);
void own_store_add_stubs(const void *code, size_t size);
void own_store_add_costs(bool user_reads);
/* An arena's source. */
void *own_store_alloc(size_t size);
