#include "cli/render/terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/profile/spell.h"
#include "cli/render/text_width.h"

enum { DEFAULT_WIDTH = 100, LEAST_WIDTH = 60 };

static const char *const escapes[] = {"", "\033[1m", "\033[2m", "\033[33m", "\033[31m", "\033[32m"};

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

void line_put(struct line *line, enum style style, const char *text, size_t room, bool left)
{
    FILE *stream = line->terminal->stream;
    size_t width = text_width(text);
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

void line_end(struct line *line)
{
    fputc('\n', line->terminal->stream);
    line->spaces = 0;
}

void terminal_wrap(struct arena *arena, const struct terminal *terminal, enum style style,
                   const char *lead, const char *text)
{
    struct line line = {.terminal = terminal};
    size_t indent = strlen(lead);
    for (; *text; text += strspn(text, " "), lead = "") {
        size_t length = text_line_length(text, terminal->width - indent, " ");
        line_put(&line, style, lead, indent, true);
        line_put(&line, style, arena_strndup(arena, text, length - (text[length - 1] == ' ')), 0,
                 true);
        line_end(&line);
        text += length;
    }
}

void terminal_paragraph(const struct terminal *terminal, enum style style, const char *lead,
                        const char *text)
{
    struct arena scratch = {0};
    terminal_wrap(&scratch, terminal, style, lead, spell_printable(&scratch, text));
    arena_release(&scratch);
}
