/* INI text as people write it, through inih: see docs/configuration.md for what is accepted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

enum ini_line_kind { INI_SECTION, INI_KEY, INI_CONTINUATION, INI_MALFORMED };

/* The strings are trimmed and live in the arena. */
struct ini_line {
    enum ini_line_kind kind;
    unsigned number;
    const char *section; /* "" before the first header */
    const char *key;     /* for INI_KEY and INI_CONTINUATION */
    const char *value;   /* without its comment and quotes; for INI_MALFORMED, the cause */
};

typedef void ini_line_visitor(void *context, const struct ini_line *line);

void ini_file_parse(struct arena *arena, const char *text, size_t length, ini_line_visitor *visit,
                    void *context);
