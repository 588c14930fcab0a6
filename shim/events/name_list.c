#include "events/name_list.h"

#include <string.h>

#include "base/spelling.h"

#define SEPARATORS BLANKS ",\r\n"

static size_t item_length(const char *text)
{
    return strcspn(text, ",");
}

static size_t event_length(const char *text)
{
    const char *end = text + strcspn(text, SEPARATORS "/");
    const char *closing = *end == '/' ? strchr(end + 1, '/') : NULL;
    if (closing)
        end = closing;
    return (size_t)(end - text) + strcspn(end, SEPARATORS);
}

size_t cxx_operator_length(const char *text)
{
    const char *signs = word_after(text, "operator");
    size_t count = signs ? strspn(signs, "<>-=") : 0;
    bool opens_template = count > 1 && signs[count - 1] == '<' && signs[count - 2] != '<';
    return signs ? strlen("operator") + count - opens_template : 0;
}

static size_t function_length(const char *text)
{
    size_t length = 0;
    for (size_t depth = 0; text[length] && (depth > 0 || !strchr(",\r\n", text[length]));
         length++) {
        if (cxx_operator_length(text + length))
            length += cxx_operator_length(text + length) - 1;
        else if (strchr("<(", text[length]))
            depth++;
        else if (strchr(">)", text[length]) && depth > 0)
            depth--;
    }
    return length;
}

static char *list_next(struct arena *arena, const char **rest, size_t (*length_of)(const char *))
{
    const char *start = *rest + strspn(*rest, SEPARATORS);
    if (!*start)
        return NULL;
    const char *quote = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
    if (quote) {
        *rest = quote + 1;
        return word_trimmed(arena, start + 1, (size_t)(quote - start - 1));
    }
    *rest = start + length_of(start);
    return word_trimmed(arena, start, (size_t)(*rest - start));
}

char *list_next_item(struct arena *arena, const char **rest)
{
    return list_next(arena, rest, item_length);
}

char *list_next_function(struct arena *arena, const char **rest)
{
    return list_next(arena, rest, function_length);
}

char *list_next_event(struct arena *arena, const char **rest)
{
    return list_next(arena, rest, event_length);
}
