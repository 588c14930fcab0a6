/* Tables for a terminal: columns that do not fit the width go into further tables. */
#pragma once

#include "cli/render/terminal.h"

struct grid_column {
    const char *title;
    bool left_aligned;
    bool breaks_well; /* if there has to be another table, it had best begin here */
    size_t width;
};

struct grid_row {
    const char *name;
    const char *suffix; /* kept whole when the name is shortened; NULL for a heading */
    size_t depth;
    const char *cells; /* those still to be printed, each as its style's mark and its text */
};

/* Starts as {.arena = ..., .title = ...}. Texts may hold any bytes. Add the columns first. */
struct grid {
    struct arena *arena;
    const char *title; /* over the rows' names */
    struct grid_column *columns;
    size_t column_count;
    struct grid_row *rows;
    size_t row_count;
    struct arena scratch; /* for the texts of cells, which last until the next row */
    const char **pending; /* the last row's marks and texts */
    size_t pending_count;
    bool is_in_row;
    size_t widest_name;
    size_t rows_added;
    size_t most_kept;            /* rows past this many are only measured; 0 keeps all */
    struct grid_block *printing; /* rows are printed as they come */
};

struct grid_column *grid_add_column(struct grid *grid, const char *title);
void grid_add_heading(struct grid *grid, const char *text);
void grid_add_row(struct grid *grid, size_t depth, const char *name, const char *suffix);
/* Fills the last row's next cell. */
void grid_add_cell(struct grid *grid, enum style style, const char *text);
/* Each table follows an empty line. This uses the grid up. */
void grid_print(struct grid *grid, const struct terminal *terminal);

/* For a table that may be too long to keep. If it is, its rows are added again for each block. */
typedef void grid_filler(struct grid *grid, void *context);
void grid_measure(struct grid *grid, grid_filler *add_rows, void *context);
void grid_print_measured(struct grid *grid, const struct terminal *terminal, grid_filler *add_rows,
                         void *context);
