#include "cli/read/cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "results/cell.h"

enum { MAX_COLUMNS = 4096, EXACT_DIGITS = 15 };

const struct csv_column absent_column = {.number = NAN, .text = ""};

void cells_refuse_row(struct reader *reader, const char *cause)
{
    if (!reader->error)
        reader->error = arena_printf(reader->arena, "row %zu %s", reader->row.number + 1, cause);
}

/* What a spreadsheet, pandas or R may have made of a number, or of an empty cell. */
static bool parse_any_number(const char *text, amount *number)
{
    size_t digits = strspn(text, DIGITS);
    if (digits > 0 && digits <= EXACT_DIGITS && !text[digits]) {
        *number = strtoll(text, NULL, 10);
        return true;
    }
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

static bool parse_number(const char *text, size_t length, struct csv_column *column)
{
    amount number = NAN;
    bool is_number = length == 0 || (strlen(text) == length && parse_any_number(text, &number));
    column->number = (double)number;
    column->large_number = number;
    return is_number;
}

static void keep_text(struct reader *reader, struct csv_column *column, const char *text,
                      size_t length)
{
    if (cell_is_guarded(text)) {
        text++;
        length--;
    }
    if (length == column->length && memcmp(text, column->text, length) == 0)
        return;
    if (memchr(text, '\0', length))
        cells_refuse_row(reader, "has a NUL byte: the file is damaged");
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
    column->name = name + cell_is_guarded(name);
}

void cells_take(void *cell, size_t length, void *context)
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
    } else if (column->type != CELLS_UNUSED && !parse_number(text, length, column) &&
               column->type == CELLS_NUMBER) {
        if (strcmp(text, column->name) == 0)
            reader->repeats_header = true;
        else
            cells_refuse_row(reader,
                             arena_printf(reader->arena,
                                          "has '%.40s' under %s, which is not a plain number", text,
                                          column->name));
    }
}

static void take_row(struct reader *reader)
{
    const struct csv_column *path = reader->row.fields[COLUMN_PATH];
    if (reader->cells != reader->column_count) {
        cells_refuse_row(reader,
                         arena_printf(reader->arena, "has %zu cells, but the header has %zu",
                                      reader->cells, reader->column_count));
    } else if (reader->repeats_header && strcmp(path->text, path->name) == 0) {
        return;
    } else if (reader->repeats_header) {
        cells_refuse_row(reader, "has a column's name where a number should be");
    } else if (path->text[0] != '/') {
        cells_refuse_row(
            reader,
            arena_printf(reader->arena, "has the path '%.40s', without a leading /", path->text));
    } else {
        reader->error = reader->visit(reader->context, &reader->row);
        reader->row.number++;
        for (size_t i = 0; i < reader->column_count; i++)
            reader->columns[i].changed = false;
    }
}

void cells_end_line(int terminator, void *context)
{
    (void)terminator;
    struct reader *reader = context;
    bool blank = reader->filled == 0;
    if (blank && !reader->past_header)
        reader->column_count = 0;
    else if (!blank && !reader->error && reader->past_header)
        take_row(reader);
    else if (!blank && !reader->error)
        reader->error = header_take(reader);
    reader->cells = reader->filled = 0;
    reader->repeats_header = false;
}

/* Returns the cell's end if it is empty or an ordinary count, and otherwise NULL. */
ALWAYS_INLINE char *take_count(struct csv_column *column, char *cell)
{
    char *end = cell;
    uint64_t count = 0;
    for (unsigned digit; (digit = (unsigned char)*end - (unsigned)'0') <= 9; end++)
        count = 10 * count + digit;
    if (unlikely(end - cell > EXACT_DIGITS || (*end != ',' && *end != '\n')))
        return NULL;
    column->number = end > cell ? (double)(int64_t)count : NAN;
    return end;
}

/* The same if the cell has the text of the row before, with no blank or guard in front. */
ALWAYS_INLINE char *skip_same_text(const struct csv_column *column, char *cell)
{
    const char *text = column->text;
    size_t length = 0;
    while (cell[length] == text[length] && text[length] && text[length] != ',' &&
           text[length] != '\n')
        length++;
    if (length == column->length && (cell[length] == ',' || cell[length] == '\n') && *cell > '\'')
        return cell + length;
    return *cell == '\n' && column->length == 0 ? cell : NULL;
}

/* Splitting lines is half the work of a merge, and libcsv takes three times as long over these. */
void cells_take_plain_line(struct reader *reader, char *start, const char *end)
{
    struct csv_column *column = reader->columns;
    size_t known = reader->past_header ? reader->column_count : 0;
    size_t index = 0;
    size_t filled = 0;
    for (char *cell = start, *next; cell <= end; cell = next + 1, index++) {
        next = NULL;
        if (likely(index < known) && column[index].type == CELLS_TEXT)
            next = skip_same_text(&column[index], cell);
        else if (likely(index < known))
            next = take_count(&column[index], cell);
        if (likely(next)) {
            filled += next > cell;
            continue;
        }
        for (next = cell; next < end && *next != ',';)
            next++;
        *next = '\0';
        reader->cells = index;
        cells_take(cell, (size_t)(next - cell), reader);
    }
    reader->cells = index;
    reader->filled += filled;
    cells_end_line('\n', reader);
}
