#include "cli/render/grid.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

#include "base/text.h"
#include "cli/profile/spell.h"

enum {
    DEFAULT_WIDTH = 100,
    LEAST_WIDTH = 60,
    GAP = 2,
    INDENT = 2,
    LEAST_NAME = 16,   /* columns that indentation leaves to a name */
    WIDEST_TITLE = 32, /* a longer one takes several lines */
    WIDEST_CELL = 32,
    MOST_KEPT_ROWS = 30000, /* no power of two, at which the next row would move them all */
};

static const char *const escapes[] = {"", "\033[1m", "\033[2m", "\033[33m", "\033[31m", "\033[32m"};

/* One for each style. No printable text has these bytes. */
#define MARKS "\1\2\3\4\5\6"
static const char marks[][2] = {"\1", "\2", "\3", "\4", "\5", "\6"};

struct terminal terminal_for(FILE *stream, size_t width, enum colour_choice colour)
{
    bool is_terminal = isatty(fileno(stream));
    struct winsize size;
    if (width == 0 && is_terminal && ioctl(fileno(stream), TIOCGWINSZ, &size) == 0)
        width = size.ws_col;
    const char *no_colour = getenv("NO_COLOR");
    const char *term = getenv("TERM");
    bool suits = is_terminal && !(no_colour && *no_colour) && !(term && strcmp(term, "dumb") == 0);
    return (struct terminal){stream, width ? MAX(width, LEAST_WIDTH) : DEFAULT_WIDTH,
                             colour == COLOUR_ALWAYS || (colour == COLOUR_AUTO && suits)};
}

int terminal_flush(const struct terminal *terminal)
{
    return fflush(terminal->stream) == 0 && !ferror(terminal->stream) ? 0 : errno;
}

/* Results are UTF-8 whatever the user's locale is. */
static size_t character_width(const char *character, size_t length)
{
    static locale_t utf8;
    if (length == 1)
        return 1;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    wchar_t wide;
    int width = mbrtowc(&wide, character, length, &(mbstate_t){0}) == length ? wcwidth(wide) : 1;
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

struct span {
    size_t bytes;
    size_t width;
};

/* The longest start of a printable text that fits into `room` columns. */
static struct span fit(const char *text, size_t room)
{
    struct span span = {0};
    while (span.width < room && text[span.bytes] && !(text[span.bytes] & 0x80))
        span.width = ++span.bytes;
    while (text[span.bytes]) {
        size_t length = text_character_length(text + span.bytes);
        size_t width = character_width(text + span.bytes, length);
        if (span.width + width > room)
            break;
        span.bytes += length;
        span.width += width;
    }
    return span;
}

static size_t width_of(const char *text)
{
    return fit(text, SIZE_MAX).width;
}

/* Names that are alike at one end mostly differ at the other, so the middle goes. */
static const char *shortened(struct arena *arena, const char *text, size_t room)
{
    size_t width = width_of(text);
    if (width <= room)
        return text;
    size_t kept = room > 3 ? room - 3 : 0;
    struct span head = fit(text, kept - kept / 2);
    const char *tail = text + fit(text, width - kept / 2).bytes;
    if (width_of(tail) > kept / 2)
        tail += text_character_length(tail);
    return arena_printf(arena, "%.*s...%s", (int)head.bytes, text, tail);
}

/* As much as fits, ending after one of `breaks` where there is one. */
static size_t line_length(const char *text, size_t room, const char *breaks)
{
    size_t length = fit(text, room).bytes;
    if (!text[length] || text[length] == ' ')
        return length;
    for (size_t end = length; end > 1; end--) {
        if (strchr(breaks, text[end - 1]))
            return end;
    }
    return length;
}

/* Spaces are held back until some text follows, so that no line ends in them. */
struct line {
    const struct terminal *terminal;
    size_t spaces;
};

static void put(struct line *line, enum style style, const char *text, size_t room, bool left)
{
    FILE *stream = line->terminal->stream;
    size_t width = width_of(text);
    size_t padding = room > width ? room - width : 0;
    line->spaces += left ? 0 : padding;
    if (*text) {
        bool styled = line->terminal->colour && style != STYLE_PLAIN;
        for (; line->spaces > 0; line->spaces--)
            putc_unlocked(' ', stream);
        if (styled)
            fprintf(stream, "%s%s\033[0m", escapes[style], text);
        else
            fputs_unlocked(text, stream);
    }
    line->spaces += left ? padding : 0;
}

static void end_line(struct line *line)
{
    fputc('\n', line->terminal->stream);
    line->spaces = 0;
}

static void put_paragraph(struct arena *arena, const struct terminal *terminal, enum style style,
                          const char *lead, const char *text)
{
    struct line line = {.terminal = terminal};
    size_t indent = strlen(lead);
    for (; *text; text += strspn(text, " "), lead = "") {
        size_t length = line_length(text, terminal->width - indent, " ");
        put(&line, style, lead, indent, true);
        put(&line, style, arena_strndup(arena, text, length - (text[length - 1] == ' ')), 0, true);
        end_line(&line);
        text += length;
    }
}

void terminal_paragraph(const struct terminal *terminal, enum style style, const char *lead,
                        const char *text)
{
    struct arena scratch = {0};
    put_paragraph(&scratch, terminal, style, lead, spell_printable(&scratch, text));
    arena_release(&scratch);
}

struct grid_column *grid_add_column(struct grid *grid, const char *title)
{
    struct grid_column *column = ARENA_PUSH(grid->arena, grid->columns, grid->column_count);
    column->title = spell_printable(grid->arena, title);
    column->width = MIN(width_of(column->title), WIDEST_TITLE);
    return column;
}

/* The columns from `first` to `end`, beside the names. */
struct grid_block {
    size_t first;
    size_t end;
    size_t name_width;
    struct line line;
};

static void print_row(struct grid *grid, struct grid_block *block, struct grid_row *row);

static bool keeps_rows(const struct grid *grid)
{
    return !grid->printing && (grid->most_kept == 0 || grid->rows_added <= grid->most_kept);
}

/* A row's cells are kept as one string, to save memory. */
static void end_row(struct grid *grid)
{
    if (!grid->is_in_row)
        return;
    struct grid_row *row = &grid->rows[grid->row_count - 1];
    grid->pending[grid->pending_count] = NULL;
    if (keeps_rows(grid)) {
        row->cells = arena_join(grid->arena, grid->pending);
    } else {
        grid->row_count--;
        if (grid->printing) {
            size_t skipped = MIN(2 * grid->printing->first, grid->pending_count);
            row->cells = arena_join(&grid->scratch, grid->pending + skipped);
            print_row(grid, grid->printing, row);
        }
    }
    grid->pending_count = 0;
    grid->is_in_row = false;
    arena_rewind(&grid->scratch, (struct arena_mark){0});
}

void grid_add_heading(struct grid *grid, const char *text)
{
    grid_add_row(grid, 0, text, NULL);
}

void grid_add_row(struct grid *grid, size_t depth, const char *name, const char *suffix)
{
    if (!grid->pending)
        grid->pending = arena_alloc(grid->arena, (2 * grid->column_count + 1) * sizeof(char *));
    end_row(grid);
    grid->rows_added++;
    grid->is_in_row = true;
    name = spell_printable(keeps_rows(grid) ? grid->arena : &grid->scratch, name);
    *ARENA_PUSH(grid->arena, grid->rows, grid->row_count) =
        (struct grid_row){name, suffix, depth, ""};
    if (suffix)
        grid->widest_name =
            MAX(grid->widest_name, INDENT * depth + width_of(name) + strlen(suffix));
}

void grid_add_cell(struct grid *grid, enum style style, const char *text)
{
    struct grid_column *column = &grid->columns[grid->pending_count / 2];
    text = shortened(&grid->scratch, spell_printable(&grid->scratch, text), WIDEST_CELL);
    grid->pending[grid->pending_count++] = marks[style];
    grid->pending[grid->pending_count++] = text;
    column->width = MAX(column->width, width_of(text));
}

static void print_titles(const struct grid *grid, struct line *line, const struct grid_block *block)
{
    const char **rest = arena_alloc(grid->arena, block->end * sizeof(*rest));
    for (size_t i = block->first; i < block->end; i++)
        rest[i] = grid->columns[i].title;
    const char *title =
        shortened(grid->arena, spell_printable(grid->arena, grid->title), block->name_width);
    for (bool more = true; more; title = "") {
        more = false;
        put(line, STYLE_BOLD, title, block->name_width, true);
        for (size_t i = block->first; i < block->end; i++) {
            const struct grid_column *column = &grid->columns[i];
            size_t length = line_length(rest[i], column->width, " :,._/-");
            line->spaces += GAP;
            put(line, STYLE_BOLD, arena_strndup(grid->arena, rest[i], length), column->width,
                column->left_aligned);
            rest[i] += length;
            more |= *rest[i] != '\0';
        }
        end_line(line);
    }
}

/* Where there is no room to indent, the depth is given as a number. */
static void print_name(struct arena *arena, struct line *line, const struct grid_row *row,
                       size_t room)
{
    const char *name = row->name;
    size_t indent = INDENT * row->depth;
    size_t most = room > LEAST_NAME ? (room - LEAST_NAME) / INDENT * INDENT : 0;
    if (indent > most && indent + width_of(name) + strlen(row->suffix) > room) {
        indent = most;
        name = arena_printf(arena, "%zu: %s", row->depth, name);
    }
    line->spaces += indent;
    room -= indent;
    const char *suffix = shortened(arena, row->suffix, room - MIN(room, LEAST_NAME / 2));
    if (width_of(name) + strlen(row->suffix) <= room)
        suffix = row->suffix;
    name = shortened(arena, name, room - strlen(suffix));
    put(line, STYLE_PLAIN, name, 0, true);
    put(line, STYLE_YELLOW, suffix, room - MIN(room, width_of(name)), true);
}

/* Uses up the block's cells. */
static void print_row(struct grid *grid, struct grid_block *block, struct grid_row *row)
{
    struct line *line = &block->line;
    if (!row->suffix) {
        put_paragraph(&grid->scratch, line->terminal, STYLE_BOLD, "", row->name);
        return;
    }
    print_name(&grid->scratch, line, row, block->name_width);
    for (size_t i = block->first; i < block->end && *row->cells; i++) {
        enum style style = (enum style)(*row->cells++ - marks[0][0]);
        size_t length = strcspn(row->cells, MARKS);
        line->spaces += GAP;
        put(line, style, arena_strndup(&grid->scratch, row->cells, length), grid->columns[i].width,
            grid->columns[i].left_aligned);
        row->cells += length;
    }
    end_line(line);
}

static size_t columns_width(const struct grid *grid, size_t first, size_t end)
{
    size_t width = 0;
    for (size_t i = first; i < end; i++)
        width += GAP + grid->columns[i].width;
    return width;
}

static size_t fullest_block_end(const struct grid *grid, size_t first, size_t room)
{
    size_t end = first + 1;
    while (end < grid->column_count && columns_width(grid, first, end + 1) <= room)
        end++;
    return end;
}

static size_t block_count(const struct grid *grid, size_t first, size_t room)
{
    size_t count = 0;
    for (; first < grid->column_count; first = fullest_block_end(grid, first, room))
        count++;
    return count;
}

static size_t block_end(const struct grid *grid, size_t first, size_t room)
{
    size_t end = fullest_block_end(grid, first, room);
    for (size_t better = end; end < grid->column_count && better > first; better--) {
        if (grid->columns[better].breaks_well &&
            block_count(grid, better, room) == block_count(grid, end, room))
            return better;
    }
    return end;
}

/* Prints the titles of the block that follows, or returns false. */
static bool begin_next_block(const struct grid *grid, struct grid_block *block)
{
    if (block->end == grid->column_count)
        return false;
    size_t width = block->line.terminal->width;
    size_t longest = MAX(grid->widest_name, width_of(spell_printable(grid->arena, grid->title)));
    block->first = block->end;
    block->end = block_end(grid, block->first, width - MIN(longest, 2 * width / 5));
    block->name_width = MIN(longest, width - columns_width(grid, block->first, block->end));
    end_line(&block->line);
    print_titles(grid, &block->line, block);
    return true;
}

void grid_print(struct grid *grid, const struct terminal *terminal)
{
    end_row(grid);
    for (struct grid_block block = {.line.terminal = terminal}; begin_next_block(grid, &block);) {
        for (size_t i = 0; i < grid->row_count; i++) {
            arena_rewind(&grid->scratch, (struct arena_mark){0});
            print_row(grid, &block, &grid->rows[i]);
        }
    }
    arena_release(&grid->scratch);
}

void grid_measure(struct grid *grid, grid_filler *add_rows, void *context)
{
    grid->most_kept = MOST_KEPT_ROWS;
    add_rows(grid, context);
    end_row(grid);
}

void grid_print_measured(struct grid *grid, const struct terminal *terminal, grid_filler *add_rows,
                         void *context)
{
    if (keeps_rows(grid)) {
        grid_print(grid, terminal);
        return;
    }
    struct grid_block block = {.line.terminal = terminal};
    for (grid->printing = &block; begin_next_block(grid, &block);) {
        add_rows(grid, context);
        end_row(grid);
    }
    grid->printing = NULL;
    arena_release(&grid->scratch);
}
