#include "results/cell.h"

#include <string.h>

#define FORMULA_STARTS "=+-@\t\r"

bool cell_needs_quotes(const char *string)
{
    /* Some readers trim spaces, or take a semicolon or a tab for the separator. */
    return strpbrk(string, ",\"\r\n\t; ") != NULL;
}

bool cell_is_guarded(const char *cell)
{
    return cell[0] == '\'' && cell[1] && strchr(FORMULA_STARTS, cell[1]);
}

static void add_escaped(struct text *text, const char *string)
{
    const char *plain = string;
    while (*string) {
        size_t length = (unsigned char)*string < 0x80 ? 1 : text_character_length(string);
        if (length > 0 && *string != '"') {
            string += length;
            continue;
        }
        text_add_bytes(text, plain, (size_t)(string - plain));
        if (length == 0)
            text_add_hex_escape(text, *string);
        else
            text_add_char(text, '"');
        plain = string + (length == 0);
        string++;
    }
    text_add_bytes(text, plain, (size_t)(string - plain));
}

void cell_add_text(struct text *text, const char *string)
{
    bool quoted = cell_needs_quotes(string);
    if (quoted)
        text_add_char(text, '"');
    if (*string && strchr(FORMULA_STARTS, *string))
        text_add_char(text, '\'');
    add_escaped(text, string);
    if (quoted)
        text_add_char(text, '"');
}
