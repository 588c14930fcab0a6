#include "results/cell.h"

#include <string.h>

static bool starts_formula(char character)
{
    return character == '=' || character == '+' || character == '-' || character == '@' ||
           character == '\t' || character == '\r';
}

bool cell_needs_quotes(const char *string)
{
    /* Some readers trim spaces, or take a semicolon or a tab for the separator. */
    return strpbrk(string, ",\"\r\n\t; ") != NULL;
}

bool cell_is_guarded(const char *cell)
{
    return cell[0] == '\'' && starts_formula(cell[1]);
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

/* Most names are of these alone: ASCII that needs no quotes and no escape. */
static bool is_plain(char character)
{
    return (unsigned char)character > ',' && (unsigned char)character < 0x80 && character != ';';
}

void cell_add_text(struct text *text, const char *string)
{
    char *end = text->data + text->length;
    size_t room = text->capacity - text->length;
    size_t copied = 0;
    for (; copied < room && is_plain(string[copied]); copied++)
        end[copied] = string[copied];
    if (!string[copied] && !starts_formula(*string)) {
        text->length += copied;
        return;
    }
    bool quoted = cell_needs_quotes(string);
    if (quoted)
        text_add_char(text, '"');
    if (starts_formula(*string))
        text_add_char(text, '\'');
    add_escaped(text, string);
    if (quoted)
        text_add_char(text, '"');
}
