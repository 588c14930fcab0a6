#include "cli/read/record_sum.h"

#include <string.h>

#include "cli/read/notes.h"

enum summing { KEPT, SUMMED, LEFT_OUT, LAST };

struct summed_column {
    struct csv_column own;
    const struct csv_column *source;
    enum summing summing;
    amount sum;
    bool has_gap; /* a line lacked it */
    struct summed_column *next;
};

static const struct csv_column *mirror(struct record_sum *sum, const struct csv_column *source,
                                       enum summing summing)
{
    if (!source->name)
        return &absent_column;
    struct summed_column *column = sum->columns;
    while (column && column->source != source)
        column = column->next;
    if (!column) {
        column = arena_alloc(sum->arena, sizeof(*column));
        *column = (struct summed_column){absent_column, source, summing, .next = sum->columns};
        column->own.name = source->name;
        sum->columns = column;
    }
    return &column->own;
}

void record_sum_init(struct record_sum *sum, struct arena *arena, const struct record *line)
{
    *sum = (struct record_sum){.record = *line, .arena = arena};
    struct record *own = &sum->record;
    own->number = 0;
    for (enum result_column field = 0; field < RESULT_COLUMN_COUNT; field++) {
        enum merge_rule rule = result_columns[field].merge_rule;
        own->fields[field] = mirror(sum, line->fields[field],
                                    rule == MERGE_SUM     ? SUMMED
                                    : rule == MERGE_KEY   ? KEPT
                                    : rule == MERGE_UNION ? LAST
                                                          : LEFT_OUT);
    }
    for (enum extra_column extra = 0; extra < EXTRA_COLUMN_COUNT; extra++)
        own->extras[extra] = &absent_column;
    own->quantities = arena_alloc(arena, line->quantity_count * sizeof(*own->quantities));
    for (size_t i = 0; i < line->quantity_count; i++) {
        const struct quantity *quantity = &line->quantities[i];
        own->quantities[i] = (struct quantity){
            mirror(sum, quantity->total, quantity->self->name ? SUMMED : LEFT_OUT),
            mirror(sum, quantity->self, SUMMED), mirror(sum, quantity->coverage, LAST)};
    }
    const struct quantity *unlisted = &line->unlisted_value;
    own->unlisted_value = (struct quantity){mirror(sum, unlisted->total, SUMMED),
                                            mirror(sum, unlisted->self, SUMMED), &absent_column};
    own->labels = arena_alloc(arena, line->label_count * sizeof(const struct csv_column *));
    for (size_t i = 0; i < line->label_count; i++)
        own->labels[i] = mirror(sum, line->labels[i], KEPT);
}

bool record_sum_goes_on(const struct record_sum *sum, const struct record *line)
{
    static const enum result_column keys[] = {COLUMN_PATH, COLUMN_THREAD, COLUMN_THREAD_INDEX,
                                              COLUMN_TID, COLUMN_PROCESS_INDEX};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct csv_column *own = sum->record.fields[keys[i]];
        const struct csv_column *other = line->fields[keys[i]];
        if (other->type == CELLS_TEXT ? strcmp(own->text, other->text) != 0
                                      : fmax(own->number, -1) != fmax(other->number, -1))
            return false;
    }
    return true;
}

static void copy_cell(struct arena *arena, struct summed_column *column)
{
    struct csv_column *own = &column->own;
    const struct csv_column *source = column->source;
    own->number = source->number;
    own->large_number = source->large_number;
    own->changed = source->type == CELLS_TEXT && strcmp(own->text, source->text) != 0;
    if (!own->changed)
        return;
    if (source->length >= own->capacity) {
        own->capacity = 2 * source->length + 1;
        own->text = arena_alloc(arena, own->capacity);
    }
    own->length = source->length;
    memcpy(own->text, source->text, source->length + 1);
}

void record_sum_begin(struct record_sum *sum)
{
    for (struct summed_column *column = sum->columns; column; column = column->next) {
        copy_cell(sum->arena, column);
        column->sum = NAN;
        column->has_gap = false;
    }
    sum->is_unshared = false;
}

static bool is_noted_unshared(const struct record_sum *sum)
{
    return strstr(sum->record.fields[COLUMN_NOTES]->text, note_word(NOTE_UNSHARED)) != NULL;
}

void record_sum_take_line(struct record_sum *sum)
{
    for (struct summed_column *column = sum->columns; column; column = column->next) {
        if (column->summing != KEPT)
            copy_cell(sum->arena, column);
        column->has_gap |= column->summing == SUMMED && isnan(column->own.number);
        if (column->summing == SUMMED && !isnan(column->own.number))
            column->sum =
                (isnan(column->sum) ? 0 : column->sum) + column_exact_number(&column->own);
    }
    sum->is_unshared |= is_noted_unshared(sum);
}

/* The reason for a gap, which the last line need not have. */
static void note_unshared(struct record_sum *sum, struct csv_column *notes)
{
    notes->text = arena_join(
        sum->arena, STRINGS(notes->text, *notes->text ? " " : "", note_word(NOTE_UNSHARED)));
    notes->length = strlen(notes->text);
    notes->capacity = notes->length + 1;
    notes->changed = true;
}

void record_sum_end(struct record_sum *sum)
{
    const struct csv_column *const *fields = sum->record.fields;
    /* The lines of folded threads say how many joined them, and the others all say 1. */
    bool is_folded = notes_parse(fields[COLUMN_NOTES]->text) & NOTE_BIT(NOTE_FOLDED);
    for (struct summed_column *column = sum->columns; column; column = column->next) {
        if (column->has_gap)
            column->sum = NAN;
        if (&column->own == fields[COLUMN_NOTES] && sum->is_unshared && !is_noted_unshared(sum))
            note_unshared(sum, &column->own);
        if ((column->summing == SUMMED && (is_folded || &column->own != fields[COLUMN_THREADS])) ||
            column->summing == LEFT_OUT)
            column->own.number = (double)(column->own.large_number = column->sum);
    }
}

void record_sum_set(struct record_sum *sum, enum result_column field, double number)
{
    for (struct summed_column *column = sum->columns; column; column = column->next) {
        if (&column->own == sum->record.fields[field])
            column->own.large_number = column->own.number = number;
    }
}
