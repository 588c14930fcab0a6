#include "cli/read/rows.h"

#include <csv.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/read/cells.h"
#include "cli/read/notes.h"

enum { BLOCK_SIZE = 64 << 10, LONGEST_CELL = 64 << 20 };

struct source {
    struct reader reader;
    struct csv_parser parser;
    bool is_padded;
    bool is_in_line; /* libcsv has been given the start of it */
    bool is_in_quotes;
};

static int never_space(unsigned char character)
{
    (void)character;
    return 0;
}

/* Looks at the first line, which it may shorten by a byte order mark. */
static const char *check_dialect(struct source *source, char **start)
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
    source->is_padded = memmem(line, length, ", ", 2) || memmem(line, length, " ,", 2);
    return NULL;
}

static void parse_with_libcsv(struct source *source, const char *start, size_t size)
{
    struct reader *reader = &source->reader;
    if (csv_parse(&source->parser, start, size, cells_take, cells_end_line, reader) != size) {
        if (reader->past_header || reader->error)
            cells_refuse_row(reader, "has a stray quotation mark");
        else
            reader->error = "it is not a regionstat result: its first line is not CSV";
    } else if (csv_get_buffer_size(&source->parser) > LONGEST_CELL) {
        cells_refuse_row(reader, "has a cell of over 64 MiB");
    }
    for (size_t i = 0; i < size; i++)
        source->is_in_quotes ^= start[i] == '"';
    source->is_in_line = source->is_in_quotes || start[size - 1] != '\n';
}

static bool is_plain(const char *start, size_t size)
{
    return !memchr(start, '"', size) && !memchr(start, '\r', size);
}

static void parse_block(struct source *source, char *start, size_t size)
{
    bool all_plain = is_plain(start, size);
    while (size > 0 && !source->reader.error) {
        char *end = memchr(start, '\n', size);
        size_t length = end ? (size_t)(end + 1 - start) : size;
        if (end && !source->is_in_line && !source->is_padded &&
            (all_plain || is_plain(start, length)))
            cells_take_plain_line(&source->reader, start, end);
        else
            parse_with_libcsv(source, start, length);
        start += length;
        size -= length;
    }
}

static void parse_file(struct source *source, int fd)
{
    struct reader *reader = &source->reader;
    char block[BLOCK_SIZE + 1];
    for (bool is_first = true; !reader->error; is_first = false) {
        ssize_t length = read(fd, block, BLOCK_SIZE);
        if (length <= 0) {
            reader->error = length < 0 ? text_of_errno(errno) : NULL;
            return;
        }
        block[length] = '\0';
        char *start = block;
        if (is_first) {
            reader->error = check_dialect(source, &start);
            csv_set_space_func(&source->parser, source->is_padded ? NULL : never_space);
        }
        parse_block(source, start, (size_t)(block + length - start));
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
    bool failed = csv_fini(parser, cells_take, cells_end_line, reader) != 0;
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
    struct source source = {.reader = {.arena = arena, .visit = visit, .context = context}};
    struct reader *reader = &source.reader;
    csv_init(&source.parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL);
    csv_set_blk_size(&source.parser, BLOCK_SIZE);
    parse_file(&source, fd);
    if (!reader->error && !(promise.may_grow && (long)reader->row.number >= promise.count))
        finish(reader, &source.parser, promise.count);
    csv_free(&source.parser);
    file_close(fd);
    return reader->error;
}
