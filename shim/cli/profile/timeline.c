#include "cli/profile/timeline.h"

#include <stdlib.h>
#include <sys/param.h>

/* The ticks that some lines reach over, and the times that they really did. */
struct span {
    struct hash_link link;
    struct interval ticks;
    struct interval time;
};

static struct timeline *find_or_add(struct profile *profile, const char *program)
{
    program = program ? program : "";
    uint64_t hash = hash_add_text(0, program);
    for (struct hash_link *link = hash_table_chain(&profile->timelines, hash); link;
         link = link->next) {
        if (strcmp(((struct timeline *)link)->program, program) == 0)
            return (struct timeline *)link;
    }
    struct timeline *timeline = arena_alloc(profile->arena, sizeof(*timeline));
    timeline->program = program;
    hash_table_add(&profile->timelines, profile->arena, &timeline->link, hash);
    return timeline;
}

const struct timeline *timeline_of(struct profile *profile, const char *program)
{
    return find_or_add(profile, program);
}

/* A look is never early, so its tick is the one before it. Another clock's is the nearest. */
static struct interval ticks_of(const struct timeline *timeline, const struct series_line *line)
{
    int64_t shift = (line->offset_ns + timeline->tick_ns / 2) / timeline->tick_ns;
    int64_t start = (line->time.start - line->offset_ns) / timeline->tick_ns + shift;
    int64_t end = (line->time.end - line->offset_ns) / timeline->tick_ns + shift;
    return (struct interval){start, MAX(end, start + 1)};
}

static int64_t middle_of(struct interval ticks)
{
    return ticks.start + (ticks.end - ticks.start) / 2;
}

static size_t place_of(const struct timeline *timeline, struct interval ticks)
{
    size_t low = 0;
    for (size_t high = timeline->count - 1; low < high;) {
        size_t middle = (low + high + 1) / 2;
        if (timeline->first_ticks[middle] <= middle_of(ticks))
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

size_t timeline_place(const struct timeline *timeline, const struct series_line *line)
{
    return place_of(timeline, ticks_of(timeline, line));
}

static void include(struct interval *range, struct interval time)
{
    *range = (struct interval){MIN(range->start, time.start), MAX(range->end, time.end)};
}

static const char *add_span(void *context, const struct series_line *line)
{
    struct profile *profile = context;
    struct timeline *timeline = find_or_add(profile, line->process->program);
    struct interval ticks = ticks_of(timeline, line);
    uint64_t hash = hash_mix(hash_mix(1, (uint64_t)ticks.start), (uint64_t)ticks.end);
    for (struct hash_link *link = hash_table_chain(&timeline->spans, hash); link;
         link = link->next) {
        struct span *span = (struct span *)link;
        if (span->ticks.start == ticks.start && span->ticks.end == ticks.end) {
            include(&span->time, line->time);
            return NULL;
        }
    }
    struct span *span = arena_alloc(profile->arena, sizeof(*span));
    *span = (struct span){.ticks = ticks, .time = line->time};
    hash_table_add(&timeline->spans, profile->arena, &span->link, hash);
    *ARENA_PUSH(profile->arena, timeline->span_list, timeline->span_count) = span;
    return NULL;
}

static int compare_spans(const void *left_item, const void *right_item)
{
    struct interval left = (*(const struct span *const *)left_item)->ticks;
    struct interval right = (*(const struct span *const *)right_item)->ticks;
    if (left.start != right.start)
        return left.start < right.start ? -1 : 1;
    return (left.end < right.end) - (left.end > right.end);
}

/* An interval is as long as the longest span that it begins in, and takes those whose middle it
 * has. */
static void join_spans(struct arena *arena, struct timeline *timeline)
{
    qsort(timeline->span_list, timeline->span_count, sizeof(struct span *), compare_spans);
    timeline->first_ticks = arena_alloc(arena, timeline->span_count * sizeof(int64_t));
    timeline->intervals = arena_alloc(arena, timeline->span_count * sizeof(struct interval));
    struct interval ticks = {0, 0};
    for (size_t i = 0; i < timeline->span_count; i++) {
        const struct span *span = timeline->span_list[i];
        if (timeline->count == 0 || middle_of(span->ticks) >= ticks.end) {
            ticks.start = timeline->first_ticks[timeline->count] =
                MAX(ticks.end, span->ticks.start);
            timeline->intervals[timeline->count++] = span->time;
        }
        if (span->ticks.start <= ticks.start && middle_of(span->ticks) >= ticks.start)
            ticks.end = MAX(ticks.end, span->ticks.end);
    }
    for (size_t i = 0; i < timeline->span_count; i++) {
        const struct span *span = timeline->span_list[i];
        include(&timeline->intervals[place_of(timeline, span->ticks)], span->time);
    }
    /* Processes are read one after another, so their intervals overlap a little. */
    for (struct interval *next = timeline->intervals + 1;
         next < timeline->intervals + timeline->count; next++) {
        next->start = MAX(next->start, next[-1].start + 1);
        next->end = MAX(next->end, next->start + 1);
        next[-1].end = MIN(next[-1].end, next->start);
    }
}

void timelines_make(struct profile *profile)
{
    struct result *end = profile->results + profile->result_count;
    for (const struct result *result = profile->results; result < end; result++) {
        EACH_PROCESS_OF (result, process) {
            struct timeline *timeline = find_or_add(profile, process->program);
            timeline->tick_ns = MAX(timeline->tick_ns, process->interval_ns);
        }
    }
    struct arena scratch = {0};
    for (const struct result *result = profile->results; result < end; result++) {
        /* The merge finds any fault again. */
        if (result->files.csv && !result->refusal)
            (void)series_lines_read(profile, &scratch, result, add_span, profile);
        arena_rewind(&scratch, (struct arena_mark){0});
    }
    arena_release(&scratch);
    for (const struct result *result = profile->results; result < end; result++) {
        EACH_PROCESS_OF (result, process) {
            struct timeline *timeline = find_or_add(profile, process->program);
            if (timeline->span_count > 0 && timeline->count == 0)
                join_spans(profile->arena, timeline);
        }
    }
}
