#include "results/cell.h"

#include <string.h>

bool cell_needs_quotes(const char *string)
{
    /* Some readers trim spaces, or take a semicolon or a tab for the separator. */
    return strpbrk(string, ",\"\r\n\t; ") != NULL;
}

static void add_escaped(struct text *text, const char *string, bool in_path)
{
    const char *plain = string;
    while (*string) {
        size_t length = (unsigned char)*string < 0x80 ? 1 : text_character_length(string);
        bool separator = in_path && (*string == '/' || *string == '\\');
        if (length > 0 && *string != '"' && !separator) {
            string += length;
            continue;
        }
        text_add_bytes(text, plain, (size_t)(string - plain));
        if (length == 0)
            text_add_hex_escape(text, *string);
        else
            text_add_char(text, separator ? '\\' : '"');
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
    if (*string && strchr("=+-@\t\r", *string))
        text_add_char(text, '\'');
    add_escaped(text, string, false);
    if (quoted)
        text_add_char(text, '"');
}

void cell_add_path_step(struct text *text, const char *name)
{
    text_add_char(text, '/');
    add_escaped(text, name, true);
}

void cell_add_ini_text(struct text *text, const char *key, const char *value)
{
    if (!value)
        return;
    TEXT_ADD(text, key, " = ");
    text_add_printable(text, value, "\\;#\"'%");
    text_add_char(text, '\n');
}

void cell_add_ini_number(struct text *text, const char *key, int64_t value)
{
    if (value < 0)
        return;
    TEXT_ADD(text, key, " = ");
    text_add_unsigned(text, (uint64_t)value);
    text_add_char(text, '\n');
}
