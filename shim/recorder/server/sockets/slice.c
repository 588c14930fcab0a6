#include "recorder/server/sockets/slice.h"

#include <stdlib.h>
#include <sys/param.h>

static const double RECENT_NS = 1e7;

struct stay_edge {
    double at;
    size_t stay;
    int step; /* 1 where it begins, -1 where it ends */
};

void slice_clear(struct slice *slice)
{
    arena_rewind(&slice->arena, (struct arena_mark){0});
    slice->stays = NULL;
    slice->stay_count = 0;
    slice->edges = NULL;
}

size_t slice_add_stay(struct slice *slice, struct stay stay)
{
    *ARENA_PUSH(&slice->arena, slice->stays, slice->stay_count) = stay;
    return slice->stay_count - 1;
}

static int compare_edges(const void *left_item, const void *right_item)
{
    const struct stay_edge *left = left_item;
    const struct stay_edge *right = right_item;
    return (left->at > right->at) - (left->at < right->at);
}

static void list_edges(struct slice *slice)
{
    slice->edges = arena_alloc(&slice->arena, 2 * slice->stay_count * sizeof(*slice->edges));
    for (size_t i = 0; i < slice->stay_count; i++) {
        slice->edges[2 * i] = (struct stay_edge){slice->stays[i].from, i, 1};
        slice->edges[2 * i + 1] = (struct stay_edge){slice->stays[i].to, i, -1};
    }
    qsort(slice->edges, 2 * slice->stay_count, sizeof(*slice->edges), compare_edges);
}

void slice_remember(double *sum, double added, double ns)
{
    *sum = *sum * MAX(1 - ns / RECENT_NS, 0) + added;
}

static double take_gain(const struct slice *slice, struct gain *gain)
{
    double taken = gain->is_coarse && slice->is_too_brief && gain->recent_ns > 0
                       ? slice->length_ns * gain->recent / gain->recent_ns
                       : MAX(gain->pending, 0);
    gain->pending -= taken;
    slice_remember(&gain->recent, taken, slice->length_ns);
    slice_remember(&gain->recent_ns, slice->length_ns, slice->length_ns);
    return taken;
}

void slice_divide(struct slice *slice, const bool serves[], struct gain *gain, double parts[])
{
    double taken = take_gain(slice, gain);
    if (!slice->edges && slice->stay_count > 0)
        list_edges(slice);
    double at = 0;
    double load = 0;     /* of the stays that are there */
    double per_load = 0; /* what a load of 1 would have got up to here */
    int present = 0;
    for (size_t i = 0; i < 2 * slice->stay_count; i++) {
        const struct stay_edge *edge = &slice->edges[i];
        const struct stay *stay = &slice->stays[edge->stay];
        if (!serves[stay->cpu])
            continue;
        per_load += load > 0 ? taken * (edge->at - at) / load : 0;
        at = edge->at;
        double added = edge->step * stay->weight / (stay->to - stay->from);
        parts[edge->stay] -= added * per_load;
        present += edge->step;
        load = present > 0 ? load + added : 0;
    }
}
