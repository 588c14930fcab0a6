/* Whether the two sides of a comparison are like against like: each one launch, or its repeats. */
#pragma once

#include "cli/profile/comparison.h"

/* Why they are not, for a program that both have; or NULL. */
const char *likeness_doubt(const struct comparison *comparison, const struct pairing *pairing);
