/*
 * The protocol buffer that pprof reads (its proto/profile.proto), not compressed. Repeated fields
 * may come in any order, so strings, functions and samples are written as they are met.
 */
#include <math.h>
#include <string.h>

#include "cli/profile/spell.h"
#include "cli/render/formats.h"
#include "cli/render/stacks.h"

/* Field numbers. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DURATION_NANOS = 10,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2 };
enum { LOCATION_ID = 1, LOCATION_LINE = 4, LINE_FUNCTION_ID = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2, LONGEST_NUMBER = 10, SMALL_MESSAGE = 64 };

/* Above any string's number. */
#define FIRST_LINE_ID (UINT64_C(1) << 32)

struct pprof {
    const struct view *view;
    struct text *out;
    struct arena lasting;
    struct arena scratch;
    uint64_t string_count;
    struct hash_table frames;
    uint64_t line_count; /* of the locations that have a line */
    size_t *measures;
    size_t measure_count;
};

struct frame_name {
    struct hash_link link;
    uint64_t id; /* of its name's string, its function and, without a line, its location */
};

static void add_varint(struct text *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        text_add_char(out, (char)(number | 0x80));
    text_add_char(out, (char)number);
}

static void add_number(struct text *out, unsigned field, uint64_t number)
{
    add_varint(out, field << 3 | WIRE_NUMBER);
    add_varint(out, number);
}

static void add_bytes(struct text *out, unsigned field, const char *bytes, size_t length)
{
    add_varint(out, field << 3 | WIRE_BYTES);
    add_varint(out, length);
    text_add_bytes(out, bytes, length);
}

static void add_message(struct text *out, unsigned field, const struct text *message)
{
    add_bytes(out, field, message->data, message->length);
}

static struct text new_message(struct pprof *pprof, size_t numbers)
{
    size_t size = SMALL_MESSAGE + LONGEST_NUMBER * numbers;
    return text_in(arena_alloc(&pprof->scratch, size), size);
}

/* pprof prints names to a terminal as they are. */
static uint64_t add_string(struct pprof *pprof, const char *string)
{
    const char *printable = spell_printable(&pprof->scratch, string);
    add_bytes(pprof->out, PROFILE_STRING, printable, strlen(printable));
    return pprof->string_count++;
}

static void add_location(struct pprof *pprof, uint64_t id, uint64_t function, long line_number)
{
    struct text line = new_message(pprof, 0);
    add_number(&line, LINE_FUNCTION_ID, function);
    if (line_number)
        add_number(&line, LINE_NUMBER, (uint64_t)line_number);
    struct text location = new_message(pprof, 0);
    add_number(&location, LOCATION_ID, id);
    add_message(&location, LOCATION_LINE, &line);
    add_message(pprof->out, PROFILE_LOCATION, &location);
}

static uint64_t frame_id(struct pprof *pprof, const char *name, const char *file)
{
    uint64_t hash = hash_add_text(hash_add_text(0, name), file);
    struct hash_link *link = hash_table_find(&pprof->frames, hash);
    if (link)
        return ((struct frame_name *)link)->id;
    struct frame_name *frame = arena_alloc(&pprof->lasting, sizeof(*frame));
    *frame = (struct frame_name){.id = add_string(pprof, name)};
    hash_table_add(&pprof->frames, &pprof->lasting, &frame->link, hash);

    struct text function = new_message(pprof, 0);
    add_number(&function, FUNCTION_ID, frame->id);
    add_number(&function, FUNCTION_NAME, frame->id);
    if (*file)
        add_number(&function, FUNCTION_FILE, add_string(pprof, file));
    add_message(pprof->out, PROFILE_FUNCTION, &function);
    add_location(pprof, frame->id, frame->id, 0);
    return frame->id;
}

static uint64_t location_id(struct pprof *pprof, const char *name, const char *file, long line)
{
    uint64_t frame = frame_id(pprof, name, file);
    if (!line)
        return frame;
    uint64_t id = FIRST_LINE_ID + pprof->line_count++;
    add_location(pprof, id, frame, line);
    return id;
}

/* Returns its name's string. */
static uint64_t add_sample_type(struct pprof *pprof, const char *name, bool is_time)
{
    uint64_t string = add_string(pprof, name);
    struct text type = new_message(pprof, 0);
    add_number(&type, TYPE_NAME, string);
    add_number(&type, TYPE_UNIT, add_string(pprof, is_time ? "nanoseconds" : "count"));
    add_message(pprof->out, PROFILE_SAMPLE_TYPE, &type);
    return string;
}

/* Only what adds up, and was counted: the format has no way to say that a value is absent. */
static void add_sample_types(struct pprof *pprof)
{
    const struct view *view = pprof->view;
    for (size_t index = 0; index < view->profile->measure_count; index++) {
        const struct measure *measure = &view->profile->measures[index];
        bool is_chosen = index == view->value_measure;
        for (size_t i = 0; i < view->measure_count; i++)
            is_chosen |= view->measures[i] == index;
        if (!is_chosen || index == MEASURE_ELAPSED || measure->kind == KIND_METRIC ||
            !measure->has_values)
            continue;
        uint64_t name = add_sample_type(pprof, index == MEASURE_TIME ? "time" : measure->name,
                                        measure->nanoseconds);
        if (index == view->value_measure && !stacks_are_of_samples(view))
            add_number(pprof->out, PROFILE_DEFAULT_SAMPLE_TYPE, name);
        *ARENA_PUSH(&pprof->lasting, pprof->measures, pprof->measure_count) = index;
    }
    if (!view->hot)
        return;
    add_sample_type(pprof, "samples", false);
    uint64_t name = add_sample_type(
        pprof, arena_printf(&pprof->scratch, "sampled-%s", view->hot->event), view->hot->is_clock);
    if (stacks_are_of_samples(view))
        add_number(pprof->out, PROFILE_DEFAULT_SAMPLE_TYPE, name);
}

static void add_value(struct text *values, amount value)
{
    add_varint(values, fabsl(value) < INT64_MAX ? (uint64_t)llroundl(value) : 0);
}

/* `stack` runs from the root. A region has its counts, and a function its samples. */
static void add_sample(struct pprof *pprof, const uint64_t stack[], size_t depth,
                       const amount counts[], struct hot_sum sampled)
{
    struct text locations = new_message(pprof, depth);
    for (size_t i = depth; i-- > 0;)
        add_varint(&locations, stack[i]);
    struct text values = new_message(pprof, pprof->measure_count);
    for (size_t i = 0; i < pprof->measure_count; i++)
        add_value(&values, counts ? counts[i] : 0);
    if (pprof->view->hot) {
        add_value(&values, sampled.samples);
        add_value(&values, sampled.period / (amount)pprof->view->profile->repeats);
    }
    struct text sample = new_message(pprof, depth + pprof->measure_count);
    add_message(&sample, SAMPLE_LOCATIONS, &locations);
    add_message(&sample, SAMPLE_VALUES, &values);
    add_message(pprof->out, PROFILE_SAMPLE, &sample);
    arena_rewind(&pprof->scratch, (struct arena_mark){0});
}

static void add_hot_lines(struct pprof *pprof, const struct hot_region *region,
                          const uint64_t outer[], size_t outer_depth)
{
    for (size_t i = 0; region && i < region->line_count; i++) {
        const struct hot_line *line = region->lines[i];
        const char **inlined;
        size_t count = hot_inlined_names(&pprof->scratch, line, &inlined);
        uint64_t *stack = arena_alloc(&pprof->scratch, (outer_depth + count + 1) * sizeof(*stack));
        uint64_t *own = mempcpy(stack, outer, outer_depth * sizeof(*stack));
        for (size_t j = 0; j <= count; j++) {
            const char *name = j > 0 ? inlined[j - 1] : line->function->name;
            own[j] = j == count ? location_id(pprof, name, line->file, line->line)
                     : j == 0   ? location_id(pprof, name, line->call_file, line->call_line)
                                : frame_id(pprof, name, "");
        }
        /* A function that is a region is on the stack already. */
        bool is_region = region->node && strcmp(region->node->region, line->function->name) == 0;
        if (is_region)
            memmove(own - 1, own, (count + 1) * sizeof(*own));
        add_sample(pprof, stack, outer_depth + count + !is_region, NULL, line->sum);
    }
}

static void add_tree(struct pprof *pprof, const struct view_tree *tree)
{
    const struct view *view = pprof->view;
    const bool *shown = view_tree_shown(&pprof->lasting, tree);
    uint64_t *stack = arena_alloc(&pprof->lasting, (tree->count + 1) * sizeof(*stack));
    amount *counts = arena_alloc(&pprof->lasting, pprof->measure_count * sizeof(*counts));
    for (size_t i = 0; i < tree->count; i++) {
        const struct node *node = tree->nodes[i];
        stack[node->depth] = frame_id(
            pprof, node->parent ? node->region : view_tree_title(view->profile, tree->tree), "");
        for (size_t j = 0; j < pprof->measure_count; j++)
            counts[j] = stacks_own_value(view->profile, node, pprof->measures[j], shown);
        add_sample(pprof, stack, node->depth + 1U, counts, (struct hot_sum){0});
        if (view->hot)
            add_hot_lines(pprof, hot_region_of(view, tree, node), stack, node->depth + 1U);
    }
    const struct hot_region *unplaced = view->hot ? hot_region_of(view, tree, NULL) : NULL;
    if (unplaced)
        stack[1] = frame_id(pprof, HOT_NO_REGION, "");
    add_hot_lines(pprof, unplaced, stack, 2);
}

void print_pprof(const struct view *view, struct text *out)
{
    struct pprof pprof = {.view = view, .out = out};
    add_string(&pprof, "");
    add_sample_types(&pprof);
    double duration = 0;
    for (size_t i = 0; i < view->tree_count; i++) {
        add_tree(&pprof, &view->trees[i]);
        duration = fmax(duration, (double)node_total(view->profile, view->trees[i].tree->root,
                                                     MEASURE_ELAPSED));
    }
    add_number(out, PROFILE_DURATION_NANOS, duration < 0x1p63 ? (uint64_t)duration : 0);
    add_number(out, PROFILE_COMMENT, add_string(&pprof, view_title(view->profile)));
    for (size_t i = 0; i < view->findings.count; i++)
        add_number(out, PROFILE_COMMENT, add_string(&pprof, view->findings.items[i].text));
    arena_release(&pprof.scratch);
    arena_release(&pprof.lasting);
}
