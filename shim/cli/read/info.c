#include "cli/read/info.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "base/ini_file.h"

enum { LARGEST_INI = 64 << 20 };

struct collector {
    struct arena *arena;
    struct info *info;
};

static const char *unescaped(struct arena *arena, const char *value)
{
    if (!strchr(value, '\\'))
        return value;
    char *plain = arena_alloc(arena, strlen(value) + 1);
    for (char *out = plain; *value; out++) {
        if (value[0] == '\\' && value[1] == 'x' && isxdigit((unsigned char)value[2]) &&
            isxdigit((unsigned char)value[3])) {
            *out = (char)strtol((const char[]){value[2], value[3], '\0'}, NULL, 16);
            value += 4;
        } else {
            *out = *value++;
        }
    }
    return plain;
}

static void collect(void *context, const struct ini_line *line)
{
    struct collector *to = context;
    if (line->kind == INI_KEY)
        *ARENA_PUSH(to->arena, to->info->entries, to->info->count) =
            (struct info_entry){line->section, line->key, unescaped(to->arena, line->value)};
}

bool info_read(struct arena *arena, const char *path, struct info *info)
{
    *info = (struct info){0};
    char *contents;
    ssize_t length = file_read_all(arena, path, LARGEST_INI, &contents);
    if (length > 0)
        ini_file_parse(arena, contents, (size_t)length, collect, &(struct collector){arena, info});
    if (info_number(info, "result", "format") < 1)
        info->count = 0;
    return info->count > 0;
}

const char *info_text(const struct info *info, const char *section, const char *key)
{
    for (size_t i = 0; i < info->count; i++) {
        const struct info_entry *entry = &info->entries[i];
        if (strcasecmp(entry->key, key) == 0 && strcasecmp(entry->section, section) == 0)
            return *entry->value ? entry->value : NULL;
    }
    return NULL;
}

const char *info_copy(struct arena *arena, const struct info *info, const char *section,
                      const char *key)
{
    const char *text = info_text(info, section, key);
    return text ? arena_strdup(arena, text) : NULL;
}

long info_number(const struct info *info, const char *section, const char *key)
{
    const char *text = info_text(info, section, key);
    if (!text || !isdigit((unsigned char)*text))
        return -1;
    char *end;
    long number = strtol(text, &end, 10);
    return *end ? -1 : number;
}

double info_time(const struct info *info, const char *section, const char *key)
{
    const char *text = info_text(info, section, key);
    struct tm fields = {0};
    const char *fraction = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &fields) : NULL;
    return fraction ? (double)timegm(&fields) + strtod(fraction, NULL) : 0;
}
