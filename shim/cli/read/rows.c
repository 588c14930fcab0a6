#include "cli/read/rows.h"

#include <csv.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/read/name_index.h"
#include "cli/read/notes.h"
#include "results/format.h"

enum { BLOCK_SIZE = 64 << 10, MAX_COLUMNS = 4096, LONGEST_CELL = 64 << 20, SAFE_DIGITS = 18 };

const struct csv_column absent_column = {.number = NAN, .text = ""};

struct reader {
    struct arena *arena;
    record_visitor *visit;
    void *context;
    struct csv_column *columns;
    size_t column_count;
    struct name_index names;
    bool past_header;
    bool is_padded;
    struct record row;
    size_t cells;        /* of this row, so far */
    size_t filled;       /* those that are not empty */
    bool repeats_header; /* as in files joined by cat */
    const char *error;
};

static void refuse_row(struct reader *reader, const char *cause)
{
    if (!reader->error)
        reader->error = arena_printf(reader->arena, "row %zu %s", reader->row.number + 1, cause);
}

static bool is_guarded(const char *text)
{
    return text[0] == '\'' && text[1] && strchr("=+-@\t\r", text[1]);
}

/* What a spreadsheet, pandas or R may have made of a number, or of an empty cell. */
static bool parse_unusual_number(const char *text, amount *number)
{
    text += strspn(text, " \t");
    *number = NAN;
    if (!*text || strcmp(text, "NA") == 0 || strcasecmp(text, "NaN") == 0)
        return true;
    char *end;
    amount parsed = strtold(text, &end);
    if (end == text || text[strspn(text, "0123456789+-.eE \t")] || end[strspn(end, " \t")] ||
        !isfinite((double)parsed))
        return false;
    *number = parsed;
    return true;
}

static bool parse_number(const char *text, size_t length, amount *number)
{
    uint64_t digits = 0;
    size_t i = 0;
    for (; i < length && (unsigned char)(text[i] - '0') <= 9; i++)
        digits = 10 * digits + (uint64_t)(text[i] - '0');
    if (i < length || length > SAFE_DIGITS)
        return strlen(text) == length && parse_unusual_number(text, number);
    *number = length ? (amount)(int64_t)digits : NAN;
    return true;
}

static void keep_text(struct reader *reader, struct csv_column *column, const char *text,
                      size_t length)
{
    if (is_guarded(text)) {
        text++;
        length--;
    }
    if (length == column->length && memcmp(text, column->text, length) == 0)
        return;
    if (memchr(text, '\0', length))
        refuse_row(reader, "has a NUL byte: the file is damaged");
    if (length >= column->capacity) {
        column->capacity = 2 * length + 1;
        column->text = arena_alloc(reader->arena, column->capacity);
    }
    memcpy(column->text, text, length + 1);
    column->length = length;
    column->changed = true;
}

static void take_title(struct reader *reader, const char *text, size_t length)
{
    if (reader->column_count == MAX_COLUMNS && !reader->error)
        reader->error = arena_printf(reader->arena, "it has over %d columns", MAX_COLUMNS);
    if (reader->error)
        return;
    struct csv_column *column = ARENA_PUSH(reader->arena, reader->columns, reader->column_count);
    const char *name = word_trimmed(reader->arena, text, length);
    *column = absent_column;
    column->name = name + is_guarded(name);
}

static void take_cell(void *cell, size_t length, void *context)
{
    struct reader *reader = context;
    const char *text = cell;
    size_t index = reader->cells++;
    reader->filled += length > 0 && (index > 0 || text[strspn(text, BLANKS)]);
    if (unlikely(!reader->past_header)) {
        take_title(reader, text, length);
        return;
    }
    if (unlikely(index >= reader->column_count))
        return;
    struct csv_column *column = &reader->columns[index];
    if (column->type == CELLS_TEXT) {
        keep_text(reader, column, text, length);
    } else if (column->type != CELLS_UNUSED && !parse_number(text, length, &column->number) &&
               column->type == CELLS_NUMBER) {
        if (strcmp(text, column->name) == 0)
            reader->repeats_header = true;
        else
            refuse_row(reader, arena_printf(reader->arena,
                                            "has '%.40s' under %s, which is not a plain number",
                                            text, column->name));
    }
}

static struct csv_column *find_column(const struct reader *reader, const char *name)
{
    size_t place = name_index_find(&reader->names, name);
    return place == NO_PLACE ? NULL : &reader->columns[place];
}

static const struct csv_column *claim_number(struct reader *reader, const char *name,
                                             const char *suffix)
{
    struct csv_column *column =
        find_column(reader, arena_join(reader->arena, STRINGS(name, suffix)));
    if (!column)
        return &absent_column;
    column->type = CELLS_NUMBER;
    return column;
}

/* Whether a column is E.self, E.coverage or one of a report's E.min, E.mean and so on. */
static bool belongs_to_another(struct reader *reader, const char *name)
{
    static const char *const suffixes[] = {
        RESULT_SELF_SUFFIX, RESULT_COVERAGE_SUFFIX, ".min", ".mean", ".max", ".max_at"};
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < COUNT_OF(suffixes); i++) {
        if (strcasecmp(dot, suffixes[i]) == 0)
            return find_column(reader, arena_strndup(reader->arena, name, (size_t)(dot - name)));
    }
    return false;
}

static void claim_fields(struct reader *reader)
{
    for (enum result_column field = 0; field < RESULT_COLUMN_COUNT; field++) {
        struct csv_column *column = find_column(reader, result_columns[field].name);
        reader->row.fields[field] = column ? column : &absent_column;
        bool is_quantity = field >= COLUMN_CALLS && field <= COLUMN_SELF_NS;
        if (column && !is_quantity)
            column->type = result_columns[field].unit == UNIT_TEXT ? CELLS_TEXT : CELLS_NUMBER;
    }
    for (enum extra_column extra = 0; extra < EXTRA_COLUMN_COUNT; extra++) {
        struct csv_column *column = find_column(reader, extra_columns[extra]);
        reader->row.extras[extra] = column ? column : &absent_column;
        if (column)
            column->type = extra >= FIRST_EXTRA_TEXT ? CELLS_TEXT : CELLS_NUMBER;
    }
}

static void claim_other_column(struct reader *reader, struct csv_column *column)
{
    struct record *row = &reader->row;
    if (strncasecmp(column->name, RESULT_LABEL_PREFIX, strlen(RESULT_LABEL_PREFIX)) == 0) {
        column->type = CELLS_TEXT;
        *ARENA_PUSH(reader->arena, row->labels, row->label_count) = column;
    } else if (!belongs_to_another(reader, column->name)) {
        struct quantity *quantity = ARENA_PUSH(reader->arena, row->quantities, row->quantity_count);
        quantity->total = column;
        quantity->self = claim_number(reader, column->name, RESULT_SELF_SUFFIX);
        quantity->coverage = claim_number(reader, column->name, RESULT_COVERAGE_SUFFIX);
        /* The rest are metrics, or remarks that someone added in a spreadsheet. */
        bool is_count = quantity->self->name || column == row->fields[COLUMN_CALLS] ||
                        column == row->fields[COLUMN_TIME_NS];
        column->type = is_count ? CELLS_NUMBER : CELLS_MAYBE_NUMBER;
    }
}

static const char *take_header(struct reader *reader)
{
    const char *twice = NULL;
    for (size_t i = 0; i < reader->column_count; i++) {
        const char *name = reader->columns[i].name;
        if (*name && !name_index_add(&reader->names, reader->arena, name, i))
            twice = name;
    }
    claim_fields(reader);
    const struct csv_column *const *fields = reader->row.fields;
    static const enum result_column needed[] = {COLUMN_PATH, COLUMN_PROGRAM, COLUMN_CALLS,
                                                COLUMN_TIME_NS};
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        if (fields[needed[i]]->name)
            continue;
        if (i == 0 && fields[COLUMN_REGION]->name && fields[COLUMN_THREADS]->name &&
            !fields[COLUMN_PROCESS_INDEX]->name)
            return "it has no call paths, as it was written with --flat";
        return arena_printf(reader->arena,
                            "it is not a regionstat result: its first line names no '%s' column",
                            result_columns[needed[i]].name);
    }
    if (twice)
        return arena_printf(reader->arena, "it has two columns named '%.80s'", twice);
    for (size_t i = 0; i < reader->column_count; i++) {
        struct csv_column *column = &reader->columns[i];
        /* One without a name has the row numbers that pandas and R add. */
        if (*column->name && column->type == CELLS_UNUSED)
            claim_other_column(reader, column);
    }
    reader->past_header = true;
    return NULL;
}

static void take_row(struct reader *reader)
{
    const struct csv_column *path = reader->row.fields[COLUMN_PATH];
    if (reader->cells != reader->column_count) {
        refuse_row(reader, arena_printf(reader->arena, "has %zu cells, but the header has %zu",
                                        reader->cells, reader->column_count));
    } else if (reader->repeats_header && strcmp(path->text, path->name) == 0) {
        return;
    } else if (reader->repeats_header) {
        refuse_row(reader, "has a column's name where a number should be");
    } else if (path->text[0] != '/') {
        refuse_row(reader, arena_printf(reader->arena, "has the path '%.40s', without a leading /",
                                        path->text));
    } else {
        reader->error = reader->visit(reader->context, &reader->row);
        reader->row.number++;
        for (size_t i = 0; i < reader->column_count; i++)
            reader->columns[i].changed = false;
    }
}

static void end_line(int terminator, void *context)
{
    (void)terminator;
    struct reader *reader = context;
    bool blank = reader->filled == 0;
    if (blank && !reader->past_header)
        reader->column_count = 0;
    else if (!blank && !reader->error && reader->past_header)
        take_row(reader);
    else if (!blank && !reader->error)
        reader->error = take_header(reader);
    reader->cells = reader->filled = 0;
    reader->repeats_header = false;
}

static int never_space(unsigned char character)
{
    (void)character;
    return 0;
}

/* Looks at the first line, which it may shorten by a byte order mark. */
static const char *check_dialect(struct reader *reader, const char **start)
{
    if (strncmp(*start, "\xff\xfe", 2) == 0 || strncmp(*start, "\xfe\xff", 2) == 0)
        return "it is in UTF-16; save it as UTF-8";
    if (strncmp(*start, "\xef\xbb\xbf", 3) == 0)
        *start += 3;
    const char *line = *start + strspn(*start, "\r\n");
    size_t length = strcspn(line, "\r\n");
    char separator = line[strcspn(line, ",;\t\r\n")];
    if (separator == ';')
        return "its cells are separated by semicolons; save it with commas and decimal points";
    if (separator == '\t')
        return "its cells are separated by tabs; save it with commas";
    /* Spaces around a cell belong to a region's name, unless the header is padded as well. */
    reader->is_padded = memmem(line, length, ", ", 2) || memmem(line, length, " ,", 2);
    return NULL;
}

static void parse_blocks(struct reader *reader, struct csv_parser *parser, int fd)
{
    char block[BLOCK_SIZE + 1];
    for (bool first = true; !reader->error; first = false) {
        ssize_t length = read(fd, block, BLOCK_SIZE);
        if (length <= 0) {
            reader->error = length < 0 ? text_of_errno(errno) : NULL;
            return;
        }
        block[length] = '\0';
        const char *start = block;
        if (first && (reader->error = check_dialect(reader, &start)))
            return;
        size_t size = (size_t)(block + length - start);
        /* libcsv calls the function for every byte, so a block with nothing to trim does without.
         */
        bool has_spaces = memchr(start, ' ', size) || memchr(start, '\t', size);
        csv_set_space_func(parser, has_spaces && !reader->is_padded ? never_space : NULL);
        if (csv_parse(parser, start, size, take_cell, end_line, reader) != size) {
            if (reader->past_header || reader->error)
                refuse_row(reader, "has a stray quotation mark");
            else
                reader->error = "it is not a regionstat result: its first line is not CSV";
        } else if (csv_get_buffer_size(parser) > LONGEST_CELL) {
            refuse_row(reader, "has a cell of over 64 MiB");
        }
    }
}

static bool ends_with_whole_notes(const struct reader *reader)
{
    const struct csv_column *notes = reader->row.fields[COLUMN_NOTES];
    const char *space = strrchr(notes->text, ' ');
    return notes == &reader->columns[reader->column_count - 1] &&
           (notes->length == 0 || notes_parse(space ? space + 1 : notes->text));
}

/* A last line may lack its line end only if no number in it can have lost digits. */
static void finish(struct reader *reader, struct csv_parser *parser, long promised_rows)
{
    bool had_header = reader->past_header;
    bool mid_row = reader->filled > 0;
    size_t whole_rows = reader->row.number;
    bool failed = csv_fini(parser, take_cell, end_line, reader) != 0;
    if (had_header && (failed || reader->error || (mid_row && !ends_with_whole_notes(reader))))
        reader->error =
            arena_printf(reader->arena, "it is cut short: row %zu has no line end", whole_rows + 1);
    else if (!had_header && (reader->past_header || failed))
        reader->error = "it is cut short in its first line";
    else if (!had_header && !reader->error)
        reader->error = "it is empty";
    else if (!reader->error && (long)reader->row.number < promised_rows)
        reader->error = arena_printf(reader->arena,
                                     "it is cut short: it has %zu of the %ld rows that its .ini "
                                     "counts",
                                     reader->row.number, promised_rows);
}

const char *rows_read(struct arena *arena, const char *path, struct rows_promise promise,
                      record_visitor *visit, void *context)
{
    int fd = file_open(path, O_RDONLY);
    if (fd < 0)
        return text_of_errno(-fd);
    struct reader reader = {.arena = arena, .visit = visit, .context = context};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL);
    csv_set_blk_size(&parser, BLOCK_SIZE);
    parse_blocks(&reader, &parser, fd);
    if (!reader.error && !(promise.may_grow && (long)reader.row.number >= promise.count))
        finish(&reader, &parser, promise.count);
    csv_free(&parser);
    file_close(fd);
    return reader.error;
}
