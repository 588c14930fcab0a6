/* What one row's values grew by in each interval. Intervals in which none did take no room. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed struct is empty. */
struct history {
    int64_t *ticks;  /* that end the intervals, in order */
    double *changes; /* `width` for each; NaN for a value that was absent */
    size_t width;
    size_t count;
    size_t capacity;
};

/* Gives the tick that an interval is to end at. It keeps their order. */
typedef int64_t tick_mover(const void *context, int64_t tick);

/* These return false when memory runs out. A value that is new has not changed before. */
bool history_widen(struct history *history, size_t width);
bool history_append(struct history *history, int64_t tick, const double changes[]);
/* Both must have the same width. */
bool history_absorb(struct history *history, const struct history *other);

/* Sums the intervals that come to the same tick. */
void history_merge(struct history *history, tick_mover *move, const void *context);
void history_release(struct history *history);

static inline double *history_changes(const struct history *history, size_t index)
{
    return history->changes + index * history->width;
}
