/* What a report calls its runs and its trees. */
#pragma once

#include "cli/profile/profile.h"

/* "app", or as --by asks: "app, rank 3". */
const char *view_tree_title(const struct profile *profile, const struct call_tree *tree);
/* Its two parts under --by thread. */
const char *view_owner_title(const struct profile *profile, const struct merged_process *process);
const char *view_thread_title(const struct profile *profile, const struct call_tree *tree);
/* The run's name, or how many there are, and how it was chosen. */
const char *view_title(const struct profile *profile);
