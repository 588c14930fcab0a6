/* Sums the trees of ended threads, so that their memory can be used again. */
#pragma once

#include "regions/tree.h"

/* Starts a tree that stands for no thread yet. Returns false when memory runs out. */
bool fold_start(struct tree *sum);
/* Adds a finished tree with the same slots and histograms, which is of no use afterwards. */
void fold_add(struct tree *sum, struct tree_rows *rows);
