/* A result's .ini. Async-signal-safe. */
#pragma once

#include "results/subject.h"

struct result_state {
    const char *state; /* one of RESULT_STATE_... */
    const char *ended; /* NULL while the process runs */
    int64_t row_count; /* negative before there is a CSV */
    const char *more;  /* further sections, or NULL */
};

void ini_write(struct text *out, const struct subject *subject, const struct result_state *state);
