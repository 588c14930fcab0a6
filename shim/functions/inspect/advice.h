/* What to tell someone whose pattern matched nothing. */
#pragma once

#include "base/hash_table.h"
#include "base/spelling.h"
#include "functions/inspect/naming.h"

#define EXCLUDES_NOTHING " excludes nothing: no other pattern picks such a function"

/* Start from the first two, and consider each binary that was searched, the program first. */
struct advice {
    struct arena *arena;
    const struct pattern *pattern;
    struct spelling spelling;
    bool is_glob;
    const char *overload; /* the same name with other parameters */
    const char *stripped; /* a binary that lacks its own functions' names */
    bool covers_any;
    /* For a bare *: the library that defines the most of the program's imports, and how many. */
    struct hash_table imports;
    const char *supplier;
    size_t supplied;
};

void advice_consider(struct advice *advice, const struct binary *binary);
/* Starts with "; ". */
const char *advice_text(const struct advice *advice);
