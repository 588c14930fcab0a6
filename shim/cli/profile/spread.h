/* How one node's values differ between threads, between ranks or between repeats. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* What a minimum, a mean and a maximum are taken over. */
enum level { OVER_THREADS, OVER_RANKS, OVER_REPEATS, LEVEL_COUNT };
extern const char *const level_names[LEVEL_COUNT];

/* A thread, a rank or a repeat; the last two are known by their first process. */
struct member {
    uint32_t process;
    uint32_t thread_index;
};

/* A process's sets of folded threads are numbered from here. */
#define FIRST_FOLDED_INDEX (UINT32_C(1) << 31)

struct extremes {
    double pending; /* the sum for the member being read; NaN if it has no value */
    double sum;
    double min;
    double max;
    struct member max_at;
    uint32_t count;
};

struct member_value {
    struct member member;
    uint32_t measure;
    double value;
};

/* A member's rows are read one after another. */
struct spread {
    struct member current;
    uint32_t current_size; /* more than 1 for folded threads */
    uint32_t members;
    struct extremes *measures;
    struct member_value *kept; /* see merge_options.keep_member_values */
    size_t kept_count;
};

/* Makes room for more measures. */
void spread_widen(struct arena *arena, struct spread *spread, size_t old_count, size_t count);
/* Takes in the pending values, and keeps those of elapsed_ns and so many measures more.
 */
void spread_close_member(struct arena *arena, struct spread *spread, size_t measure_count,
                         size_t kept_measures);
/* A value that one of the current member's folded threads is known to have had. */
void spread_include(struct spread *spread, size_t measure, double value);
