#include "cli/read/sample_file.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/spelling.h"
#include "base/text.h"
#include "results/cell.h"

#define LARGEST_FILE ((size_t)4 << 30)
enum { MOST_COLUMNS = 256 };

struct sample_reader {
    struct arena *arena;
    struct arena cells;
    sample_visitor *visit; /* NULL while the file is only checked */
    void *context;
    enum sample_column columns[MOST_COLUMNS]; /* SAMPLE_COLUMNS for one that is not ours */
    size_t column_count;                      /* 0 until the header has ended */
    size_t cell_count;
    size_t line_number;
    struct sample_record record;
    const char *error;
};

static enum sample_column column_named(const char *name)
{
    enum sample_column column = 0;
    while (column < SAMPLE_COLUMNS && !same_word(name, sample_columns[column]))
        column++;
    return column;
}

static void take_cell(void *cell, size_t length, void *context)
{
    struct sample_reader *reader = context;
    size_t index = reader->cell_count++;
    if (index >= MOST_COLUMNS)
        return;
    if (reader->column_count == 0) {
        reader->columns[index] = column_named(word_trimmed(&reader->cells, cell, length));
    } else if (index < reader->column_count && reader->columns[index] < SAMPLE_COLUMNS) {
        const char *text = arena_strndup(&reader->cells, cell, length);
        reader->record.texts[reader->columns[index]] = text + cell_is_guarded(text);
    }
}

static void take_header(struct sample_reader *reader)
{
    static const enum sample_column needed[] = {SAMPLE_PROCESS_INDEX, SAMPLE_PATH, SAMPLE_KIND,
                                                SAMPLE_SAMPLES, SAMPLE_PERIOD};
    reader->column_count = reader->cell_count;
    for (size_t i = 0; i < COUNT_OF(needed) && !reader->error; i++) {
        size_t at = 0;
        while (at < reader->column_count && at < MOST_COLUMNS && reader->columns[at] != needed[i])
            at++;
        if (at == reader->column_count || at == MOST_COLUMNS)
            reader->error = arena_printf(reader->arena, "its first line names no '%s' column",
                                         sample_columns[needed[i]]);
    }
}

static double number_in(struct sample_reader *reader, enum sample_column column, bool is_needed)
{
    const char *text = reader->record.texts[column];
    char *end;
    double number = strtod(text, &end);
    if (end > text && !*end && number >= 0 && number < 0x1p62)
        return number;
    if ((*text || is_needed) && !reader->error)
        reader->error = arena_printf(reader->arena, "line %zu has '%.40s' under %s",
                                     reader->line_number, text, sample_columns[column]);
    return -1;
}

static void take_record(struct sample_reader *reader)
{
    struct sample_record *record = &reader->record;
    if (reader->cell_count != reader->column_count) {
        reader->error =
            arena_printf(reader->arena, "line %zu has %zu cells, but the header has %zu",
                         reader->line_number, reader->cell_count, reader->column_count);
        return;
    }
    record->process_index = (long)number_in(reader, SAMPLE_PROCESS_INDEX, true);
    record->thread_index = (long)number_in(reader, SAMPLE_THREAD_INDEX, false);
    record->line = (long)number_in(reader, SAMPLE_LINE, false);
    record->call_line = (long)number_in(reader, SAMPLE_CALL_LINE, false);
    record->samples = number_in(reader, SAMPLE_SAMPLES, true);
    record->period = number_in(reader, SAMPLE_PERIOD, true);
    record->kind = CODE_UNKNOWN; /* also for a later version's */
    for (enum code_kind kind = 0; kind < CODE_KINDS; kind++) {
        if (same_word(record->texts[SAMPLE_KIND], code_kinds[kind]))
            record->kind = kind;
    }
    if (reader->visit && !reader->error)
        reader->visit(reader->context, record);
}

static void end_line(int terminator, void *context)
{
    (void)terminator;
    struct sample_reader *reader = context;
    reader->line_number++;
    if (reader->column_count == 0)
        take_header(reader);
    else if (!reader->error)
        take_record(reader);
    reader->cell_count = 0;
    for (enum sample_column column = 0; column < SAMPLE_COLUMNS; column++)
        reader->record.texts[column] = "";
    arena_rewind(&reader->cells, (struct arena_mark){0});
}

static const char *parse(struct sample_reader reader, const char *text, size_t length,
                         bool may_grow)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_APPEND_NULL);
    bool is_csv = csv_parse(&parser, text, length, take_cell, end_line, &reader) == length;
    csv_free(&parser);
    arena_release(&reader.cells);
    if (reader.error)
        return reader.error;
    if (!is_csv)
        return "it has a stray quotation mark";
    bool is_whole =
        reader.column_count > 0 && reader.cell_count == 0 && strchr("\r\n", text[length - 1]);
    return is_whole || may_grow ? NULL : "it is cut short";
}

const char *sample_file_read(struct arena *arena, const char *path, bool may_grow,
                             sample_visitor *visit, void *context)
{
    struct arena scratch = {0};
    char *text;
    ssize_t length = file_read_all(&scratch, path, LARGEST_FILE, &text);
    const char *error = length < 0 ? text_of_errno((int)-length) : NULL;
    if (!error) {
        size_t mark = word_after(text, "\xef\xbb\xbf") ? 3 : 0;
        struct sample_reader reader = {.arena = arena, .context = context};
        error = parse(reader, text + mark, (size_t)length - mark, may_grow);
        reader.visit = visit;
        if (!error)
            parse(reader, text + mark, (size_t)length - mark, may_grow);
    }
    arena_release(&scratch);
    return error;
}
