#include "recorder/server/sampling/sample_lines.h"

#include <inttypes.h>
#include <stdlib.h>

#include "results/cell.h"

/* Unpacking a library's debug information holds up an exit, and is not worth it for fewer. */
enum { LEAST_SAMPLES = 10, LEAST_PERCENT = 2 };

struct sample_line {
    int64_t thread_index;
    const char *thread;
    struct sample_count count;
};

void sample_lines_write_header(struct side_source *side, const struct result_info *info,
                               struct text *out)
{
    (void)side, (void)info;
    for (enum sample_column column = 0; column < SAMPLE_COLUMNS; column++)
        TEXT_ADD(out, sample_columns[column], column + 1 < SAMPLE_COLUMNS ? "," : "\n");
}

void sample_lines_add(struct sample_lines *lines, int64_t thread_index, const char *thread,
                      const struct sample_counts *counts)
{
    EACH_SAMPLE_COUNT (counts, count) {
        *ARENA_PUSH(&lines->arena, lines->items, lines->count) =
            (struct sample_line){thread_index, thread, *count};
        lines->samples += count->samples;
    }
}

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

static int compare_lines(const void *left_item, const void *right_item)
{
    const struct sample_line *left = left_item;
    const struct sample_line *right = right_item;
    int order =
        COMPARE((uintptr_t)left->count.place->object, (uintptr_t)right->count.place->object);
    order = order ? order : COMPARE(left->count.place->address, right->count.place->address);
    return order ? order : COMPARE(left->thread_index, right->thread_index);
}

/* For lines that are sorted by object. */
static void seek_source_lines(const struct sample_lines *lines)
{
    for (size_t first = 0, end = 0; first < lines->count; first = end) {
        struct code_object *object = lines->items[first].count.place->object;
        uint64_t samples = 0;
        for (; end < lines->count && lines->items[end].count.place->object == object; end++)
            samples += lines->items[end].count.samples;
        bool is_hot = samples >= LEAST_SAMPLES && 100 * samples >= LEAST_PERCENT * lines->samples;
        if (!object || (!is_hot && code_object_has_costly_lines(object)))
            continue;
        for (size_t i = first; i < end; i++) {
            if (!lines->items[i].count.place->has_sought_line)
                code_place_seek_line(lines->items[i].count.place);
        }
    }
}

static void add_text(struct text *out, const char *text)
{
    cell_add_text(out, text ? text : "");
    text_add_char(out, ',');
}

static void add_number(struct text *out, bool is_present, uint64_t number)
{
    if (is_present)
        text_add_unsigned(out, number);
    text_add_char(out, ',');
}

static void write_line(size_t process_index, const struct sample_line *line, struct arena *scratch,
                       struct text *out)
{
    const struct code_place *place = line->count.place;
    add_number(out, true, process_index);
    add_number(out, line->thread_index >= 0, (uint64_t)line->thread_index);
    add_text(out, line->thread);
    add_text(out, line->count.path ? region_path_spell(scratch, line->count.path) : NULL);
    add_text(out, code_kinds[place->kind]);
    add_text(out, place->function);
    add_text(out, place->symbol);
    add_text(out, place->object_name);
    add_text(out, place->address ? arena_printf(scratch, "0x%" PRIx64, place->address) : NULL);
    add_text(out, place->file);
    add_number(out, place->line > 0, place->line);
    add_text(out, place->inlined);
    add_text(out, place->call_file);
    add_number(out, place->call_line > 0, place->call_line);
    add_number(out, true, line->count.samples);
    text_add_unsigned(out, line->count.period);
    text_add_char(out, '\n');
}

void sample_lines_write(struct sample_lines *lines, struct text *out)
{
    if (lines->count > 0)
        qsort(lines->items, lines->count, sizeof(*lines->items), compare_lines);
    seek_source_lines(lines);
    struct arena scratch = {0};
    for (size_t i = 0; i < lines->count && !out->error; i++) {
        write_line(lines->process_index, &lines->items[i], &scratch, out);
        arena_rewind(&scratch, (struct arena_mark){0});
    }
    arena_release(&scratch);
    arena_release(&lines->arena);
}
