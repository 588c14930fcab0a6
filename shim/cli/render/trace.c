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

static void add_time(struct json *json, const char *key, int64_t ns)
{
    json_key(json, key);
    text_add_unsigned(json->out, (uint64_t)ns / NS_PER_US);
    text_add_char(json->out, '.');
    text_add_padded(json->out, (uint64_t)ns % NS_PER_US, 3);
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
    add_time(json, "ts", time.start);
    if (time.end > time.start)
        add_time(json, "dur", time.end - time.start);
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
    double length = (double)(walk->time.end - walk->time.start);
    /* The time of several threads is shrunk to fit. */
    double scale = fmin(length / (double)node_total(profile, walk->parts[0], MEASURE_TIME), 1);
    struct interval whole = walk->time;
    for (size_t i = 0; i < walk->count; i++) {
        const struct node *node = walk->parts[i]->parent;
        struct interval *room = node->parent ? &rooms[node->parent->order] : &whole;
        int64_t ns =
            whole_number_near(scale * (double)node_total(profile, walk->parts[i], MEASURE_TIME));
        struct interval time = {room->start, room->start + MIN(ns, room->end - room->start)};
        room->start = time.end;
        rooms[node->order] = time;
        if (time.end > time.start)
            add_slice(trace, walk->parts[i], time);
    }
    for (size_t i = 0; i < walk->count; i++)
        rooms[walk->parts[i]->parent->order] = (struct interval){0, 0};
}

static void add_counter(struct trace *trace, const char *name, const struct curve *curve)
{
    const struct timeline *timeline = curve->timeline;
    for (size_t i = 0; i < timeline->count; i++) {
        if (!(curve->weights[i] > 0))
            continue;
        struct interval time = timeline->intervals[i];
        begin_event(trace, "C", name, (struct interval){time.start, 0});
        json_number(&trace->json, "value", curve->amounts[i] / curve->weights[i]);
        end_event(trace);
        /* A counter's value holds until the next. */
        if (i + 1 == timeline->count || !(curve->weights[i + 1] > 0) ||
            timeline->intervals[i + 1].start > time.end) {
            begin_event(trace, "C", name, (struct interval){time.end, 0});
            json_number(&trace->json, "value", 0);
            end_event(trace);
        }
    }
}

static void add_track(struct trace *trace, const struct call_tree *tree, const struct node *node,
                      size_t measure, enum curve_kind kind)
{
    const struct profile *profile = trace->view->profile;
    struct arena *arena = &trace->scratch;
    const char *name =
        arena_printf(arena, "%s%s%s%s%s%s",
                     profile->options.by == BY_THREAD ? view_thread_title(profile, tree) : "",
                     profile->options.by == BY_THREAD ? ": " : "", node->parent ? node->path : "",
                     node->parent ? " " : "", profile->measures[measure].name,
                     kind == PER_CALL     ? " per call"
                     : kind == PER_SECOND ? " per second"
                                          : "");
    const struct curve curve =
        curve_make(arena, profile, tree, node, (struct column_ref){.measure = measure}, kind, node);
    add_counter(trace, name, &curve);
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
    json_string(&trace.json, "displayTimeUnit", "ns");
    json_close(&trace.json, '}');
    text_add_char(out, '\n');
    arena_release(&trace.scratch);
}
