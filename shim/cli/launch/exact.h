/* The passes of `run --exact`, joined into ordinary results. */
#pragma once

#include "results/run.h"

/* Writes a result into the run's directory for each process. Returns 0, or 1 after a message. */
int exact_merge(const struct plan *plan, const char *const pass_directories[], size_t pass_count,
                const struct run *run);
