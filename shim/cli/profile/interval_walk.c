#include "cli/profile/interval_walk.h"

#include <sys/param.h>

struct interval_walk interval_walk_begin(struct arena *arena, const struct view_tree *shown)
{
    struct interval_walk walk = {.shown = shown,
                                 .coming = arena_alloc(arena, shown->count * sizeof(void *)),
                                 .parts = arena_alloc(arena, shown->count * sizeof(void *))};
    for (size_t i = 0; i < shown->count; i++)
        walk.coming[i] = node_intervals(shown->nodes[i]);
    return walk;
}

bool interval_walk_next(struct interval_walk *walk)
{
    size_t place = SIZE_MAX;
    for (size_t i = 0; i < walk->shown->count; i++)
        place = walk->coming[i] ? MIN(place, walk->coming[i]->place) : place;
    walk->count = 0;
    for (size_t i = 0; i < walk->shown->count; i++) {
        if (walk->coming[i] && walk->coming[i]->place == place) {
            walk->parts[walk->count++] = &walk->coming[i]->node;
            walk->coming[i] = walk->coming[i]->next;
        }
    }
    if (walk->count > 0)
        walk->time = walk->shown->tree->timeline->intervals[place];
    return walk->count > 0;
}
