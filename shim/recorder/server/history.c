#include "recorder/server/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(struct history *history, size_t count)
{
    if (count <= history->capacity)
        return true;
    size_t capacity = count + count / 2;
    int64_t *ticks = reallocarray(history->ticks, capacity, sizeof(*ticks));
    history->ticks = ticks ? ticks : history->ticks;
    double *changes = reallocarray(history->changes, capacity, history->width * sizeof(*changes));
    history->changes = changes ? changes : history->changes;
    if (ticks && changes)
        history->capacity = capacity;
    return ticks && changes;
}

bool history_widen(struct history *history, size_t width)
{
    if (history->capacity > 0 && width > history->width) {
        double *changes = calloc(history->capacity, width * sizeof(*changes));
        if (!changes)
            return false;
        for (size_t i = 0; i < history->count; i++)
            memcpy(changes + i * width, history_changes(history, i),
                   history->width * sizeof(*changes));
        free(history->changes);
        history->changes = changes;
    }
    history->width = width;
    return true;
}

static void put(struct history *history, size_t index, int64_t tick, const double changes[])
{
    history->ticks[index] = tick;
    memmove(history_changes(history, index), changes, history->width * sizeof(*changes));
}

bool history_append(struct history *history, int64_t tick, const double changes[])
{
    if (!reserve(history, history->count + 1))
        return false;
    put(history, history->count++, tick, changes);
    return true;
}

static void add(struct history *history, size_t index, const double changes[])
{
    double *sums = history_changes(history, index);
    for (size_t i = 0; i < history->width; i++) {
        if (!isnan(changes[i]))
            sums[i] = isnan(sums[i]) ? changes[i] : sums[i] + changes[i];
    }
}

/* From the end, where a thread that has just been folded has its intervals. */
bool history_absorb(struct history *history, const struct history *other)
{
    size_t place = history->count;
    for (size_t i = other->count; i-- > 0;) {
        int64_t tick = other->ticks[i];
        while (place > 0 && history->ticks[place - 1] > tick)
            place--;
        if (place > 0 && history->ticks[place - 1] == tick) {
            add(history, place - 1, history_changes(other, i));
            continue;
        }
        if (!reserve(history, history->count + 1))
            return false;
        for (size_t later = history->count++; later > place; later--)
            put(history, later, history->ticks[later - 1], history_changes(history, later - 1));
        put(history, place, tick, history_changes(other, i));
    }
    return true;
}

void history_merge(struct history *history, tick_mover *move, const void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < history->count; i++) {
        int64_t tick = move(context, history->ticks[i]);
        if (kept > 0 && history->ticks[kept - 1] == tick)
            add(history, kept - 1, history_changes(history, i));
        else
            put(history, kept++, tick, history_changes(history, i));
    }
    history->count = kept;
}

void history_release(struct history *history)
{
    free(history->ticks);
    free(history->changes);
    *history = (struct history){0};
}
