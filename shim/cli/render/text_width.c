#include "cli/render/text_width.h"

#include <locale.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>

#include "base/text.h"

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

struct fitted {
    size_t bytes;
    size_t width;
};

/* The longest start of a printable text that fits into `room` columns. */
static struct fitted fit(const char *text, size_t room)
{
    struct fitted fitted = {0};
    while (fitted.width < room && text[fitted.bytes] && !(text[fitted.bytes] & 0x80))
        fitted.width = ++fitted.bytes;
    while (text[fitted.bytes]) {
        size_t length = text_character_length(text + fitted.bytes);
        size_t width = character_width(text + fitted.bytes, length);
        if (fitted.width + width > room)
            break;
        fitted.bytes += length;
        fitted.width += width;
    }
    return fitted;
}

size_t text_width(const char *text)
{
    return fit(text, SIZE_MAX).width;
}

/* Names that are alike at one end mostly differ at the other, so the middle goes. */
const char *text_shortened(struct arena *arena, const char *text, size_t room)
{
    size_t width = text_width(text);
    if (width <= room)
        return text;
    size_t kept = room > 3 ? room - 3 : 0;
    struct fitted head = fit(text, kept - kept / 2);
    const char *tail = text + fit(text, width - kept / 2).bytes;
    if (text_width(tail) > kept / 2)
        tail += text_character_length(tail);
    return arena_printf(arena, "%.*s...%s", (int)head.bytes, text, tail);
}

size_t text_line_length(const char *text, size_t room, const char *breaks)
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
