/*
 * The protocol buffer that pprof reads (its proto/profile.proto), not compressed. Repeated fields
 * may come in any order, so strings, functions and samples are written as they are met.
 */
#include <math.h>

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
enum { LOCATION_ID = 1, LOCATION_LINE = 4, LINE_FUNCTION_ID = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2 };

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2, LONGEST_NUMBER = 10, SMALL_MESSAGE = 64 };

struct pprof {
    const struct view *view;
    struct text *out;
    struct arena lasting;
    struct arena scratch;
    uint64_t string_count;
    struct hash_table frames;
    size_t *measures;
    size_t measure_count;
};

struct frame_name {
    struct hash_link link;
    const char *name;
    uint64_t id; /* of its string, its function and its location */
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

static uint64_t frame_id(struct pprof *pprof, const char *name)
{
    uint64_t hash = hash_bytes(name, strlen(name));
    for (struct hash_link *link = hash_table_chain(&pprof->frames, hash); link; link = link->next) {
        if (strcmp(((struct frame_name *)link)->name, name) == 0)
            return ((struct frame_name *)link)->id;
    }
    struct frame_name *frame = arena_alloc(&pprof->lasting, sizeof(*frame));
    *frame = (struct frame_name){.name = name, .id = add_string(pprof, name)};
    hash_table_add(&pprof->frames, &pprof->lasting, &frame->link, hash);

    struct text function = new_message(pprof, 0);
    add_number(&function, FUNCTION_ID, frame->id);
    add_number(&function, FUNCTION_NAME, frame->id);
    add_message(pprof->out, PROFILE_FUNCTION, &function);
    struct text line = new_message(pprof, 0);
    add_number(&line, LINE_FUNCTION_ID, frame->id);
    struct text location = new_message(pprof, 0);
    add_number(&location, LOCATION_ID, frame->id);
    add_message(&location, LOCATION_LINE, &line);
    add_message(pprof->out, PROFILE_LOCATION, &location);
    return frame->id;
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
        uint64_t name = add_string(pprof, index == MEASURE_TIME ? "time" : measure->name);
        struct text type = new_message(pprof, 0);
        add_number(&type, TYPE_NAME, name);
        add_number(&type, TYPE_UNIT,
                   add_string(pprof, measure->nanoseconds ? "nanoseconds" : "count"));
        add_message(pprof->out, PROFILE_SAMPLE_TYPE, &type);
        if (index == view->value_measure)
            add_number(pprof->out, PROFILE_DEFAULT_SAMPLE_TYPE, name);
        *ARENA_PUSH(&pprof->lasting, pprof->measures, pprof->measure_count) = index;
    }
}

/* `stack` runs from the root to the node. */
static void add_sample(struct pprof *pprof, const struct node *node, const uint64_t stack[],
                       const bool shown[])
{
    struct text locations = new_message(pprof, node->depth);
    for (size_t depth = node->depth + 1; depth-- > 0;)
        add_varint(&locations, stack[depth]);
    struct text values = new_message(pprof, pprof->measure_count);
    for (size_t i = 0; i < pprof->measure_count; i++) {
        amount value = stacks_own_value(pprof->view->profile, node, pprof->measures[i], shown);
        add_varint(&values, fabsl(value) < INT64_MAX ? (uint64_t)llroundl(value) : 0);
    }
    struct text sample = new_message(pprof, node->depth + pprof->measure_count);
    add_message(&sample, SAMPLE_LOCATIONS, &locations);
    add_message(&sample, SAMPLE_VALUES, &values);
    add_message(pprof->out, PROFILE_SAMPLE, &sample);
}

static void add_tree(struct pprof *pprof, const struct view_tree *tree)
{
    const bool *shown = stacks_shown(&pprof->lasting, tree);
    uint64_t *stack = arena_alloc(&pprof->lasting, tree->count * sizeof(*stack));
    for (size_t i = 0; i < tree->count; i++) {
        const struct node *node = tree->nodes[i];
        stack[node->depth] = frame_id(
            pprof, node->parent ? node->region : view_tree_title(pprof->view->profile, tree->tree));
        add_sample(pprof, node, stack, shown);
        arena_rewind(&pprof->scratch, (struct arena_mark){0});
    }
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
