/*
 * inih decides what a line is, and gives its section or key. It sees only the head of one line at
 * a time, because its line buffer is short and fixed when it is built; values come from the whole
 * line.
 */
#include "base/ini_file.h"

#include <ini.h>
#include <string.h>

#include "base/spelling.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

/* Follows the line, since inih reports a section only with a key in it. */
#define CLOSING_LINE "=\n"

struct reading {
    struct arena *arena;
    const char *pending[2];
    size_t given;
    const char *section;
    const char *key;
};

static char *give_line(char *buffer, int size, void *stream)
{
    struct reading *reading = stream;
    if (reading->given == COUNT_OF(reading->pending))
        return NULL;
    const char *line = reading->pending[reading->given++];
    size_t length = strnlen(line, (size_t)size - sizeof("\r\n"));
    memcpy(buffer, line, length);
    buffer[length] = '\0';
    return buffer;
}

static int take_pair(void *stream, const char *section, const char *key, const char *value)
{
    struct reading *reading = stream;
    if (reading->given == 1 && key && value)
        reading->key = arena_strdup(reading->arena, key);
    else if (*section)
        reading->section = word_trimmed(reading->arena, section, strlen(section));
    return 1;
}

static bool is_comment(const char *text)
{
    return *text == ';' || *text == '#';
}

/* Where the quote that opens `text` is closed, or NULL. */
static const char *closing_quote(const char *text)
{
    return *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
}

static void set_malformed(struct ini_line *line, const char *cause)
{
    line->kind = INI_MALFORMED;
    line->value = cause;
}

static void set_value(struct arena *arena, struct ini_line *line, const char *text)
{
    const char *end = text;
    for (; *end; end++) {
        bool starts_word = end == text || strchr(BLANKS, end[-1]);
        if (starts_word && is_comment(end))
            break;
        if (!starts_word && end[-1] != ',')
            continue;
        const char *closing = closing_quote(end);
        if (closing) {
            end = closing;
        } else if (*end == '"') {
            set_malformed(line, "a quote is not closed");
            return;
        }
    }
    const char *value = word_trimmed(arena, text, (size_t)(end - text));
    const char *quote = closing_quote(value);
    line->value = quote && !quote[1] ? arena_strndup(arena, value + 1, strlen(value) - 2) : value;
}

/* `word =` or `word: `, as no event name starts. */
static bool reads_as_key(const char *text)
{
    text += strcspn(text, BLANKS "=:/,;#\"'()");
    text += strspn(text, BLANKS);
    return *text == '=' || (*text == ':' && strchr(BLANKS, text[1]));
}

static void read_header(struct ini_line *line, const char *section, const char *text)
{
    const char *rest = strchr(text, ']');
    line->kind = INI_SECTION;
    line->section = section ? section : "";
    line->key = NULL;
    line->value = "";
    if (!section || !rest) {
        set_malformed(line, "expected a section's name between '[' and ']'");
        return;
    }
    rest += 1 + strspn(rest + 1, BLANKS);
    if (*rest && !is_comment(rest))
        set_malformed(line, "text follows ']'; give it a line of its own");
}

/* `line` holds the previous line, and becomes this one. */
static void read_line(struct arena *arena, struct ini_line *line, const char *text, bool indented)
{
    if (line->key && (indented || word_ends_with(line->value, ",")) && *text != '[' &&
        !reads_as_key(text)) {
        line->kind = INI_CONTINUATION;
        set_value(arena, line, text);
        return;
    }
    struct reading reading = {.arena = arena, .pending = {text, CLOSING_LINE}};
    ini_parse_stream(give_line, &reading, take_pair, &reading);
    line->key = reading.key && *reading.key ? reading.key : NULL;
    if (*text == '[') {
        read_header(line, reading.section, text);
    } else if (line->key) {
        line->kind = INI_KEY;
        set_value(arena, line, strpbrk(text, "=:") + 1);
    } else {
        set_malformed(line, arena_printf(arena, "expected 'key = value' or '[section]', not %s",
                                         word_quoted(arena, text)));
    }
}

/* Text pasted from a web page or a document brings no-break spaces with it. */
static void plain_blanks(char *text)
{
    char *to = text;
    for (; *text; text++) {
        if (word_after(text, NO_BREAK_SPACE))
            *++text = ' ';
        *to++ = *text;
    }
    *to = '\0';
}

void ini_file_parse(struct arena *arena, const char *text, size_t length, ini_line_visitor *visit,
                    void *context)
{
    struct ini_line line = {.section = "", .value = ""};
    if (memchr(text, '\0', length)) {
        line.number = 1;
        set_malformed(&line, "this is UTF-16 or binary data; save it as UTF-8 text");
        visit(context, &line);
        return;
    }
    for (char *next = arena_strndup(arena, text, length); *next;) {
        char *start = next;
        char *end = start + strcspn(start, "\r\n");
        next = end + (word_after(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        line.number++;
        /* On any line, since files get joined. */
        if (word_after(start, BYTE_ORDER_MARK))
            start += strlen(BYTE_ORDER_MARK);
        plain_blanks(start);
        size_t indent = strspn(start, BLANKS);
        if (!start[indent] || is_comment(start + indent))
            continue;
        read_line(arena, &line, start + indent, indent > 0);
        visit(context, &line);
    }
}
