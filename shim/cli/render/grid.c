#include "cli/render/grid.h"

#include <string.h>
#include <sys/param.h>

#include "cli/profile/spell.h"
#include "cli/render/text_width.h"

enum {
    GAP = 2,
    INDENT = 2,
    LEAST_NAME = 16,   /* columns that indentation leaves to a name */
    WIDEST_TITLE = 32, /* a longer one takes several lines */
    WIDEST_CELL = 32,
    MOST_KEPT_ROWS = 30000, /* no power of two, at which the next row would move them all */
};

/* One for each style. No printable text has these bytes. */
#define MARKS "\1\2\3\4\5\6"
static const char marks[][2] = {"\1", "\2", "\3", "\4", "\5", "\6"};

struct grid_column *grid_add_column(struct grid *grid, const char *title)
{
    struct grid_column *column = ARENA_PUSH(grid->arena, grid->columns, grid->column_count);
    column->title = spell_printable(grid->arena, title);
    column->width = MIN(text_width(column->title), WIDEST_TITLE);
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
            MAX(grid->widest_name, INDENT * depth + text_width(name) + strlen(suffix));
}

void grid_add_cell(struct grid *grid, enum style style, const char *text)
{
    struct grid_column *column = &grid->columns[grid->pending_count / 2];
    text = text_shortened(&grid->scratch, spell_printable(&grid->scratch, text),
                          MAX(column->width, WIDEST_CELL));
    grid->pending[grid->pending_count++] = marks[style];
    grid->pending[grid->pending_count++] = text;
    column->width = MAX(column->width, text_width(text));
}

static void print_titles(const struct grid *grid, struct line *line, const struct grid_block *block)
{
    const char **rest = arena_alloc(grid->arena, block->end * sizeof(*rest));
    for (size_t i = block->first; i < block->end; i++)
        rest[i] = grid->columns[i].title;
    const char *title =
        text_shortened(grid->arena, spell_printable(grid->arena, grid->title), block->name_width);
    for (bool more = true; more; title = "") {
        more = false;
        line_put(line, STYLE_BOLD, title, block->name_width, true);
        for (size_t i = block->first; i < block->end; i++) {
            const struct grid_column *column = &grid->columns[i];
            size_t length = text_line_length(rest[i], column->width, " :,._/-");
            line->spaces += GAP;
            line_put(line, STYLE_BOLD, arena_strndup(grid->arena, rest[i], length), column->width,
                     column->left_aligned);
            rest[i] += length;
            more |= *rest[i] != '\0';
        }
        line_end(line);
    }
}

/* Where there is no room to indent, the depth is given as a number. */
static void print_name(struct arena *arena, struct line *line, const struct grid_row *row,
                       size_t room)
{
    const char *name = row->name;
    size_t indent = INDENT * row->depth;
    size_t most = room > LEAST_NAME ? (room - LEAST_NAME) / INDENT * INDENT : 0;
    if (indent > most && indent + text_width(name) + strlen(row->suffix) > room) {
        indent = most;
        name = arena_printf(arena, "%zu: %s", row->depth, name);
    }
    line->spaces += indent;
    room -= indent;
    const char *suffix = text_shortened(arena, row->suffix, room - MIN(room, LEAST_NAME / 2));
    if (text_width(name) + strlen(row->suffix) <= room)
        suffix = row->suffix;
    name = text_shortened(arena, name, room - strlen(suffix));
    line_put(line, STYLE_PLAIN, name, 0, true);
    line_put(line, STYLE_YELLOW, suffix, room - MIN(room, text_width(name)), true);
}

/* Uses up the block's cells. */
static void print_row(struct grid *grid, struct grid_block *block, struct grid_row *row)
{
    struct line *line = &block->line;
    if (!row->suffix) {
        terminal_wrap(&grid->scratch, line->terminal, STYLE_BOLD, "", row->name);
        return;
    }
    print_name(&grid->scratch, line, row, block->name_width);
    for (size_t i = block->first; i < block->end && *row->cells; i++) {
        enum style style = (enum style)(*row->cells++ - marks[0][0]);
        size_t length = strcspn(row->cells, MARKS);
        line->spaces += GAP;
        line_put(line, style, arena_strndup(&grid->scratch, row->cells, length),
                 grid->columns[i].width, grid->columns[i].left_aligned);
        row->cells += length;
    }
    line_end(line);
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
    size_t longest = MAX(grid->widest_name, text_width(spell_printable(grid->arena, grid->title)));
    block->first = block->end;
    block->end = block_end(grid, block->first, width - MIN(longest, 2 * width / 5));
    block->name_width = MIN(longest, width - columns_width(grid, block->first, block->end));
    line_end(&block->line);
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
