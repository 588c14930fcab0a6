/* Writes JSON value by value. It may stand inside an HTML script element. */
#pragma once

#include <stdbool.h>

#include "cli/read/amount.h"

struct json {
    struct text *out;
    bool needs_comma;
};

/* `key` is NULL in an array. */
void json_key(struct json *json, const char *key);
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
/* NULL and NaN are written as null. */
void json_string(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, amount number);
/* These two leave out a member that would be false or null. */
void json_flag(struct json *json, const char *key, bool flag);
void json_optional(struct json *json, const char *key, const char *text);
