/* A result's .ini: what was measured, and how the process ended. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

struct info_entry {
    const char *section;
    const char *key;
    const char *value; /* with its \xNN escapes undone */
};

struct info {
    struct info_entry *entries; /* in the file's order */
    size_t count;
};

/* False, with no entries, if the file is unreadable or is not a result's. */
bool info_read(struct arena *arena, const char *path, struct info *info);

/* NULL if the key is absent or empty. */
const char *info_text(const struct info *info, const char *section, const char *key);
/* The same, copied into another arena. */
const char *info_copy(struct arena *arena, const struct info *info, const char *section,
                      const char *key);
/* -1 unless the value is a whole number. */
long info_number(const struct info *info, const char *section, const char *key);
/* Seconds since 1970; 0 unless the value is a time. */
double info_time(const struct info *info, const char *section, const char *key);
