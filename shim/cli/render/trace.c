/*
 * Chrome's trace format. Single calls are not recorded, so each interval is drawn as a flame graph
 * of what the regions took in it, with counter tracks beside it.
 */
#include <sys/param.h>

#include "cli/profile/curve.h"
#include "cli/profile/interval_walk.h"
#include "cli/render/formats.h"
#include "cli/render/json_writer.h"

enum { NS_PER_US = 1000, MOST_CALL_TRACKS = 20 };

struct trace {
    struct json json;
    const struct view *view;
    struct arena scratch; /* as long as a tree */
    /* Numbers of our own, as two hosts, or the programs of an exec, may share a pid. */
    size_t process;
    size_t thread;
};

/* Whole ones, as Perfetto cuts a fraction off, and a slice that then juts out of its parent is
 * lost. */
static struct interval in_microseconds(struct interval time)
{
    return (struct interval){time.start / NS_PER_US, time.end / NS_PER_US};
}

/* Leaves the event and its arguments open. */
static void begin_event(struct trace *trace, const char *phase, const char *name,
                        struct interval time)
{
    struct json *json = &trace->json;
    json_open(json, NULL, '{');
    json_string(json, "ph", phase);
    json_string(json, "name", name);
    json_number(json, "pid", trace->process);
    json_number(json, "tid", trace->thread);
    json_number(json, "ts", time.start);
    if (time.end > time.start)
        json_number(json, "dur", time.end - time.start);
    json_open(json, "args", '{');
}

static void end_event(struct trace *trace)
{
    json_close(&trace->json, '}');
    json_close(&trace->json, '}');
}

static void add_name(struct trace *trace, const char *kind, const char *name)
{
    begin_event(trace, "M", kind, (struct interval){0, 0});
    json_string(&trace->json, "name", name);
    end_event(trace);
}

static void add_slice(struct trace *trace, const struct node *part, struct interval time)
{
    const struct profile *profile = trace->view->profile;
    begin_event(trace, "X", part->region, time);
    json_string(&trace->json, "path", part->path);
    for (size_t i = 0; i < trace->view->measure_count; i++) {
        amount number = node_total(profile, part, trace->view->measures[i]);
        if (isfinite(number))
            json_number(&trace->json, profile->measures[trace->view->measures[i]].name, number);
    }
    end_event(trace);
}

/* `rooms` has, for each node by its order, what is left of its slice for those inside it. */
static void add_slices(struct trace *trace, const struct interval_walk *walk,
                       struct interval rooms[])
{
    const struct profile *profile = trace->view->profile;
    struct interval whole = in_microseconds(walk->time);
    /* The time of several threads is shrunk to fit. */
    double us_per_ns = fmin((double)(whole.end - whole.start) /
                                (double)node_total(profile, walk->parts[0], MEASURE_TIME),
                            1.0 / NS_PER_US);
    for (size_t i = 0; i < walk->count; i++) {
        const struct node *node = walk->parts[i]->parent;
        struct interval *room = node->parent ? &rooms[node->parent->order] : &whole;
        int64_t us = whole_number_near(us_per_ns *
                                       (double)node_total(profile, walk->parts[i], MEASURE_TIME));
        struct interval time = {room->start, MIN(room->start + MAX(us, 1), room->end)};
        room->start = time.end;
        rooms[node->order] = time;
        if (time.end > time.start)
            add_slice(trace, walk->parts[i], time);
    }
    for (size_t i = 0; i < walk->count; i++)
        rooms[walk->parts[i]->parent->order] = (struct interval){0, 0};
}

/* A viewer names the track by both. */
static void add_point(struct trace *trace, const char *name, const char *unit, int64_t us,
                      double value)
{
    begin_event(trace, "C", name, (struct interval){us, 0});
    json_number(&trace->json, unit, value);
    end_event(trace);
}

static void add_track(struct trace *trace, const struct call_tree *tree, const struct node *node,
                      size_t measure, enum curve_kind kind)
{
    static const char *const units[] = {
        [PER_CALL] = "per call", [PER_SECOND] = "per second", [AS_IT_IS] = "value"};
    const struct profile *profile = trace->view->profile;
    struct arena *arena = &trace->scratch;
    const char *name = profile->measures[measure].name;
    if (node->parent)
        name = arena_printf(arena, "%s %s", node->path, name);
    if (profile->options.by == BY_THREAD)
        name = arena_printf(arena, "%s: %s", view_thread_title(profile, tree), name);
    const struct curve curve =
        curve_make(arena, profile, tree, node, (struct column_ref){.measure = measure}, kind, node);
    const struct timeline *timeline = curve.timeline;
    for (size_t i = 0; i < timeline->count; i++) {
        if (!(curve.weights[i] > 0))
            continue;
        struct interval time = in_microseconds(timeline->intervals[i]);
        add_point(trace, name, units[kind], time.start, curve.amounts[i] / curve.weights[i]);
        /* A counter's value holds until the next. */
        if (i + 1 == timeline->count || !(curve.weights[i + 1] > 0) ||
            timeline->intervals[i + 1].start > timeline->intervals[i].end)
            add_point(trace, name, units[kind], time.end, 0);
    }
}

/* A thread that lived in one interval has no course to show. */
static void add_tracks(struct trace *trace, const struct view_tree *shown)
{
    const struct view *view = trace->view;
    const struct interval_node *first = node_intervals(shown->tree->root);
    for (size_t i = BUILT_IN_MEASURES; first && first->next && i < view->measure_count; i++) {
        size_t measure = view->measures[i];
        add_track(trace, shown->tree, shown->tree->root, measure,
                  view->profile->measures[measure].kind == KIND_METRIC ? AS_IT_IS : PER_SECOND);
    }
    for (size_t i = 0, tracks = 0; i < shown->count && tracks < MOST_CALL_TRACKS; i++) {
        if (curve_has_calls(shown->nodes[i]) && ++tracks)
            add_track(trace, shown->tree, shown->nodes[i], view->value_measure, PER_CALL);
    }
}

static bool are_of_one_process(const struct call_tree *one, const struct call_tree *other)
{
    return one->process.result == other->process.result &&
           one->process.index == other->process.index;
}

static void add_tree(struct trace *trace, const struct view_tree *shown, bool is_new_process)
{
    const struct profile *profile = trace->view->profile;
    trace->thread++;
    if (is_new_process) {
        trace->process = trace->thread;
        add_name(trace, "process_name", view_owner_title(profile, &shown->tree->process));
    }
    add_name(trace, "thread_name",
             profile->options.by == BY_THREAD ? view_thread_title(profile, shown->tree)
                                              : "all threads");
    struct interval *rooms = arena_alloc(&trace->scratch, shown->tree->node_count * sizeof(*rooms));
    for (struct interval_walk walk = interval_walk_begin(&trace->scratch, shown);
         interval_walk_next(&walk);)
        add_slices(trace, &walk, rooms);
    add_tracks(trace, shown);
    arena_rewind(&trace->scratch, (struct arena_mark){0});
}

void print_trace(const struct view *view, struct text *out)
{
    struct trace trace = {.json.out = out, .view = view};
    json_open(&trace.json, NULL, '{');
    json_open(&trace.json, "traceEvents", '[');
    for (const struct view_tree *shown = view->trees; shown < view->trees + view->tree_count;
         shown++)
        add_tree(&trace, shown,
                 shown == view->trees || view->profile->options.by != BY_THREAD ||
                     !are_of_one_process(shown[-1].tree, shown->tree));
    json_close(&trace.json, ']');
    json_close(&trace.json, '}');
    text_add_char(out, '\n');
    arena_release(&trace.scratch);
}
