#include "results/csv_writer.h"

#include <math.h>

#include "base/spelling.h"
#include "config/percentiles.h"
#include "config/plan.h"
#include "results/cell.h"
#include "results/format.h"

/* A cell takes at most four bytes for each of its text's, and a few around them. */
enum { CELL_GROWTH = 4, CELL_MARGIN = 24, LONGEST_COLUMN_NAME = 1024 };
enum { LONGEST_INTEGER_CELL = TEXT_MOST_DIGITS + sizeof("-") };

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void add_text_cell(struct text *out, const char *string)
{
    cell_add_text(out, or_empty(string));
    text_add_char(out, ',');
}

static void add_column(struct text *out, const char *prefix, const char *name, const char *suffix)
{
    char buffer[LONGEST_COLUMN_NAME];
    struct text whole = TEXT_IN(buffer);
    TEXT_ADD(&whole, prefix, or_empty(name), suffix);
    add_text_cell(out, text_string(&whole));
}

static bool has_coverage(const struct event_info *event)
{
    return strcmp(or_empty(event->source), RESULT_SOURCE_HARDWARE) == 0 ||
           strcmp(or_empty(event->source), RESULT_SOURCE_SOCKET) == 0;
}

void csv_write_header(struct text *out, const struct result_info *info)
{
    for (enum result_column column = 0; column < COLUMN_NOTES; column++) {
        TEXT_ADD(out, result_columns[column].name, ",");
        for (size_t i = 0; column == COLUMN_RUN && i < info->label_count; i++)
            add_column(out, RESULT_LABEL_PREFIX, info->labels[i].name, "");
    }
    for (size_t i = 0; i < info->event_count; i++) {
        add_column(out, "", info->events[i].name, "");
        add_column(out, "", info->events[i].name, RESULT_SELF_SUFFIX);
        if (has_coverage(&info->events[i]))
            add_column(out, "", info->events[i].name, RESULT_COVERAGE_SUFFIX);
    }
    for (size_t i = 0; i < info->metric_count; i++)
        add_column(out, "", info->metrics[i].name, "");
    for (size_t i = 0; info->has_percentiles && i < COUNT_OF(percentiles); i++)
        add_column(out, "", percentiles[i].name, "");
    if (info->has_percentiles)
        add_column(out, "", RESULT_HISTOGRAM, "");
    TEXT_ADD(out, result_columns[COLUMN_NOTES].name, "\n");
}

ALWAYS_INLINE size_t spell_integer_cell(char *start, bool present, int64_t value)
{
    char *end = start;
    if (present && value >= 0 && value <= 9) {
        *end++ = (char)('0' + value);
    } else if (present) {
        if (value < 0)
            *end++ = '-';
        end = text_spell_unsigned(end, value < 0 ? -(uint64_t)value : (uint64_t)value);
    }
    *end++ = ',';
    return (size_t)(end - start);
}

static NOINLINE void add_integer_cell_at_brim(struct text *out, bool present, int64_t value)
{
    char cell[LONGEST_INTEGER_CELL];
    text_add_bytes(out, cell, spell_integer_cell(cell, present, value));
}

ALWAYS_INLINE void add_integer_cell(struct text *out, bool present, int64_t value)
{
    size_t length = out->length;
    if (out->capacity - length >= LONGEST_INTEGER_CELL)
        out->length = length + spell_integer_cell(out->data + length, present, value);
    else
        add_integer_cell_at_brim(out, present, value);
}

static void add_decimal_cell(struct text *out, bool present, double value)
{
    if (present)
        text_add_decimal(out, value);
    text_add_char(out, ',');
}

static void make_prefix(struct csv_writer *writer, struct arena *arena, size_t process_index)
{
    const struct result_info *info = writer->info;
    const struct process_info *process = info->processes;
    size_t bytes = strlen(or_empty(info->run)) + strlen(or_empty(info->host)) +
                   strlen(or_empty(process->program)) + sizeof(writer->spelt_thread);
    for (size_t i = 0; i < info->label_count; i++)
        bytes += strlen(or_empty(info->labels[i].value));
    size_t size = CELL_GROWTH * bytes + CELL_MARGIN * (COLUMN_REGION + info->label_count);
    struct text prefix = text_in(arena_alloc(arena, size), size);
    add_text_cell(&prefix, info->run);
    for (size_t i = 0; i < info->label_count; i++)
        add_text_cell(&prefix, info->labels[i].value);
    add_text_cell(&prefix, info->host);
    add_integer_cell(&prefix, process->rank >= 0, process->rank);
    add_integer_cell(&prefix, true, process->pid);
    add_integer_cell(&prefix, true, (int64_t)process_index);
    add_text_cell(&prefix, process->program);
    writer->prefix = prefix;
    writer->process_length = prefix.length;
}

static size_t find_variable(void *context, const char *text, size_t *variable, const char **error)
{
    (void)error;
    const struct result_info *info = context;
    size_t longest = 0;
    for (size_t i = 0; i < VARIABLE_FIRST_EVENT + info->event_count; i++) {
        const char *name = i == VARIABLE_CALLS ? result_columns[COLUMN_CALLS].name
                           : i == VARIABLE_TIME_NS
                               ? result_columns[COLUMN_TIME_NS].name
                               : or_empty(info->events[i - VARIABLE_FIRST_EVENT].name);
        if (strlen(name) > longest && word_after(text, name)) {
            longest = strlen(name);
            *variable = i;
        }
    }
    if (word_after(text, RESULT_ELAPSED) && longest < strlen(RESULT_ELAPSED)) {
        longest = strlen(RESULT_ELAPSED);
        *variable = VARIABLE_TIME_NS;
    }
    return longest;
}

struct csv_writer csv_begin(struct arena *arena, struct text *out, const struct result_info *info,
                            size_t process_index)
{
    size_t events = info->event_count;
    struct csv_writer writer = {
        .out = out,
        .info = info,
        .has_coverage = arena_alloc(arena, events * sizeof(bool)),
        .formulas = arena_alloc(arena, info->metric_count * sizeof(const struct formula *)),
        .variables = arena_alloc(arena, (VARIABLE_FIRST_EVENT + events) * sizeof(double)),
        .row = {.totals = arena_alloc(arena, events * sizeof(struct count)),
                .selfs = arena_alloc(arena, events * sizeof(struct count))},
    };
    make_prefix(&writer, arena, process_index);
    for (size_t i = 0; i < events; i++)
        writer.has_coverage[i] = has_coverage(&info->events[i]);
    for (size_t i = 0; i < info->metric_count; i++) {
        const char *error;
        writer.formulas[i] = formula_parse(arena, or_empty(info->metrics[i].formula), find_variable,
                                           (void *)info, &error);
    }
    return writer;
}

static double as_variable(bool present, int64_t value)
{
    return present ? (double)value : NAN;
}

/* Returns it as a formula's variable. */
ALWAYS_INLINE double add_count_cell(struct text *out, const struct count *count)
{
    double number = as_variable(count->present, count->value) + count->added;
    if (count->added == 0)
        add_integer_cell(out, count->present, count->value);
    else
        add_decimal_cell(out, isfinite(number), number);
    return number;
}

static void add_events(struct csv_writer *writer)
{
    const struct result_row *row = &writer->row;
    for (size_t i = 0; i < writer->info->event_count; i++) {
        const struct count *total = &row->totals[i];
        writer->variables[VARIABLE_FIRST_EVENT + i] = add_count_cell(writer->out, total);
        add_count_cell(writer->out, &row->selfs[i]);
        if (writer->has_coverage[i])
            add_decimal_cell(writer->out, total->coverage >= 0, total->coverage);
    }
}

static void add_metrics(struct csv_writer *writer)
{
    int64_t calls = writer->row.cells[COLUMN_CALLS].number;
    int64_t time_ns = writer->row.cells[COLUMN_TIME_NS].number;
    writer->variables[VARIABLE_CALLS] = as_variable(calls != NO_NUMBER, calls);
    writer->variables[VARIABLE_TIME_NS] = as_variable(time_ns != NO_NUMBER, time_ns);
    for (size_t i = 0; i < writer->info->metric_count; i++) {
        const struct formula *formula = writer->formulas[i];
        double value = formula ? formula_evaluate(formula, writer->variables) : NAN;
        add_decimal_cell(writer->out, isfinite(value), value);
    }
}

static void add_percentiles(struct text *out, const struct distribution *distribution)
{
    for (size_t i = 0; i < COUNT_OF(percentiles); i++)
        add_decimal_cell(out, distribution->count > 0,
                         distribution_percentile(distribution, percentiles[i].per_mille));
    distribution_spell(out, distribution);
    text_add_char(out, ',');
}

static void add_notes(struct text *out, note_set notes)
{
    for (enum note note = 0; notes; note++) {
        if (notes & NOTE_BIT(note)) {
            notes &= ~NOTE_BIT(note);
            TEXT_ADD(out, note_word(note), notes ? " " : "");
        }
    }
    text_add_char(out, '\n');
}

static void add_cells(struct text *out, const struct result_row *row, enum result_column first,
                      enum result_column end)
{
    for (enum result_column column = first; column < end; column++) {
        int64_t number = row->cells[column].number;
        if (result_columns[column].unit == UNIT_TEXT)
            add_text_cell(out, row->cells[column].text);
        else
            add_integer_cell(out, number != NO_NUMBER, number);
    }
}

static bool has_prefix_of_row(const struct csv_writer *writer)
{
    const struct result_row *row = &writer->row;
    for (enum result_column column = COLUMN_THREAD_INDEX; column < COLUMN_REGION; column++) {
        if (column != COLUMN_THREAD && row->cells[column].number != writer->spelt_numbers[column])
            return false;
    }
    return writer->prefix.length > writer->process_length &&
           strcmp(or_empty(row->cells[COLUMN_THREAD].text), writer->spelt_thread) == 0;
}

/* The thread's cells are spelt once for all its rows. */
static void add_prefix(struct csv_writer *writer)
{
    const struct result_row *row = &writer->row;
    bool is_spelt = has_prefix_of_row(writer);
    if (!is_spelt) {
        const char *thread = or_empty(row->cells[COLUMN_THREAD].text);
        writer->prefix.length = writer->process_length;
        is_spelt = memccpy(writer->spelt_thread, thread, '\0', sizeof(writer->spelt_thread));
        for (enum result_column column = COLUMN_THREAD_INDEX; column < COLUMN_REGION; column++)
            writer->spelt_numbers[column] = row->cells[column].number;
        if (is_spelt)
            add_cells(&writer->prefix, row, COLUMN_THREAD_INDEX, COLUMN_REGION);
    }
    text_add_bytes(writer->out, writer->prefix.data, writer->prefix.length);
    if (!is_spelt)
        add_cells(writer->out, row, COLUMN_THREAD_INDEX, COLUMN_REGION);
}

void csv_write_row(struct csv_writer *writer)
{
    struct result_row *row = &writer->row;
    for (struct row_tap *tap = writer->taps; tap; tap = tap->next)
        tap->take(tap, row);
    if (writer->only_taps)
        return;
    add_prefix(writer);
    add_cells(writer->out, row, COLUMN_REGION, COLUMN_NOTES);
    add_events(writer);
    add_metrics(writer);
    if (writer->info->has_percentiles)
        add_percentiles(writer->out, &row->distribution);
    add_notes(writer->out, row->notes);
    writer->row_count++;
}

void path_add_name(struct text *path, const char *name)
{
    text_add_char(path, '/');
    for (size_t plain; name[plain = strcspn(name, "/\\")]; name += plain + 1) {
        text_add_bytes(path, name, plain);
        text_add_char(path, '\\');
        text_add_char(path, name[plain]);
    }
    text_add(path, name);
}
