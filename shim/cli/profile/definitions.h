/*
 * The `definitions` cell of a report's CSV, which says how each measure was counted or computed:
 * "hits|hardware|config=0x1;hit_ratio|formula|hits / loads". It ends with the part of the run that
 * was chosen, if any: "(processes)|part|--rank 0".
 */
#pragma once

#include "cli/profile/profile.h"

const char *definitions_spell(const struct profile *profile, const size_t measures[], size_t count);
/* Of the measures that the profile has. */
void definitions_learn(struct profile *profile, struct arena *scratch, const char *cell);
