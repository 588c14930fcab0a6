/*
 * Calls by their time in nanoseconds: a histogram as results and reports hold it, whatever clock it
 * came from. Async-signal-safe.
 */
#pragma once

#include "base/arena.h"
#include "base/text.h"

struct distribution_bin {
    double ns; /* the mean of what was added */
    uint64_t calls;
};

/* A zeroed struct is empty. */
struct distribution {
    struct distribution_bin *bins; /* the shortest first */
    size_t count;
};

/* Times within 0.8% of each other may share a bin, so the size is bounded whatever is added. */
void distribution_add(struct arena *arena, struct distribution *sum, double ns, uint64_t calls);
void distribution_add_all(struct arena *arena, struct distribution *sum,
                          const struct distribution *part);

/* The least time that so many thousandths of the calls do not exceed. NaN without calls. */
double distribution_percentile(const struct distribution *distribution, unsigned per_mille);

/* "120=7 135=2" for 7 calls of 120 ns and 2 of 135. */
void distribution_spell(struct text *out, const struct distribution *distribution);
/* Adds such a text. Returns false, perhaps after a part of it, if it is none. */
bool distribution_parse(struct arena *arena, struct distribution *sum, const char *text);
