/* Styled and wrapped text, for a terminal or a file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/arena.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_YELLOW, STYLE_RED, STYLE_GREEN };
enum colour_choice { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

struct terminal {
    FILE *stream;
    size_t width;
    bool colour;
};

/* A `width` of 0 means the terminal's own, or 100 for any other stream. */
struct terminal terminal_for(FILE *stream, size_t width, enum colour_choice colour);
/* Returns 0, or the errno of a write that failed. */
int terminal_flush(const struct terminal *terminal);
/* Wraps `text`; its later lines are indented as far as `lead` reaches. */
void terminal_paragraph(const struct terminal *terminal, enum style style, const char *lead,
                        const char *text);
/* The same for a text that is printable already. */
void terminal_wrap(struct arena *arena, const struct terminal *terminal, enum style style,
                   const char *lead, const char *text);

/* Spaces are held back until some text follows, so that no line ends in them. */
struct line {
    const struct terminal *terminal;
    size_t spaces;
};

/* Pads a printable text to `room` columns. */
void line_put(struct line *line, enum style style, const char *text, size_t room, bool left);
void line_end(struct line *line);
