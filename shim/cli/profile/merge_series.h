/* Merging a result from its series: each row is the sum of its lines in the window. */
#pragma once

#include "cli/profile/merge.h"

/* In place of reading its CSV. Returns NULL, or what is wrong. */
const char *merge_series(struct merge *merge);
