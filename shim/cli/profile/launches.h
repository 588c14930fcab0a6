/* Which processes were started together, by one `regionstat run` or from one top process. */
#pragma once

#include "cli/profile/profile.h"

/* Sets each process's `top` and `is_of_another_launch`. The results must be sorted. */
void launches_trace(struct profile *profile);

struct mixed_launch {
    const struct result *result; /* NULL if there is none */
    const struct process_status *process;
};

/* A process that is summed with another launch's of its program. `program` may be NULL for any. */
struct mixed_launch launches_find_mixed(const struct profile *profile, const char *program);
/* Whether some process of the program ended with a failure status. */
bool launches_have_failure(const struct profile *profile, const char *program);
