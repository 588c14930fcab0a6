/* How far the passes of --exact did the same work. */
#pragma once

#include "cli/launch/joined.h"

/* Also notes the rows that disagree. */
struct exact_info agreement_find(const struct joined *joined);
/* Makes `whole` cover another process too. Its paths are copied. */
void agreement_add(struct arena *arena, struct exact_info *whole, const struct exact_info *part);
