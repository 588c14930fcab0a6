#include "cli/render/json_writer.h"

#include <math.h>
#include <stdio.h>

static void add_quoted(struct text *out, const char *text)
{
    text_add_char(out, '"');
    while (*text) {
        size_t length = text_character_length(text);
        if (length == 0) {
            text_add_char(out, '\\');
            text_add_hex_escape(out, *text++);
        } else if ((unsigned char)*text < ' ' || *text == '<' || *text == '\x7f') {
            char escape[sizeof("\\u0000")];
            snprintf(escape, sizeof(escape), "\\u%04x", (unsigned char)*text++);
            text_add(out, escape);
        } else {
            if (*text == '"' || *text == '\\')
                text_add_char(out, '\\');
            for (; length > 0; length--)
                text_add_char(out, *text++);
        }
    }
    text_add_char(out, '"');
}

void json_key(struct json *json, const char *key)
{
    if (json->needs_comma)
        text_add_char(json->out, ',');
    json->needs_comma = true;
    if (key) {
        add_quoted(json->out, key);
        text_add_char(json->out, ':');
    }
}

void json_open(struct json *json, const char *key, char bracket)
{
    bool starts_line = !key && json->needs_comma;
    json_key(json, key);
    if (starts_line)
        text_add_char(json->out, '\n');
    text_add_char(json->out, bracket);
    json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
    text_add_char(json->out, bracket);
    json->needs_comma = true;
}

void json_string(struct json *json, const char *key, const char *text)
{
    json_key(json, key);
    if (text)
        add_quoted(json->out, text);
    else
        text_add(json->out, "null");
}

void json_number(struct json *json, const char *key, amount number)
{
    json_key(json, key);
    if (isfinite((double)number))
        amount_add(json->out, number);
    else
        text_add(json->out, "null");
}

void json_flag(struct json *json, const char *key, bool flag)
{
    if (flag) {
        json_key(json, key);
        text_add(json->out, "true");
    }
}

void json_optional(struct json *json, const char *key, const char *text)
{
    if (text)
        json_string(json, key, text);
}
