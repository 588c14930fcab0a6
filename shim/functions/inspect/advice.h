/* What to tell someone whose pattern matched nothing. */
#pragma once

#include "base/spelling.h"
#include "functions/inspect/naming.h"

/* Start from the first two, and consider each binary that was searched. */
struct advice {
    struct arena *arena;
    const struct pattern *pattern;
    struct spelling spelling;
    const char *qualified; /* a name that ends in what was typed */
    const char *stripped;  /* a binary that lacks its own functions' names */
    bool covers_any;
};

void advice_consider(struct advice *advice, const struct binary *binary);
/* Starts with "; ". */
const char *advice_text(const struct advice *advice);
