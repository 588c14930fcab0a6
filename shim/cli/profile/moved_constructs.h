/*
 * An OpenMP construct's name holds its line, which any edit above it changes. Where a function ran
 * as many constructs in both runs, they are taken to be the same ones, in the same order.
 */
#pragma once

#include "cli/profile/comparison.h"

/* Whether --openmp gives such a name to a construct, or to its wait. */
bool is_construct_name(const char *region);

/* Gives the old side's constructs the new side's names, and adds those that change to `moves`. */
void moved_constructs_rename(struct arena *arena, const struct pairing *pairing,
                             struct moved_constructs *moves);
