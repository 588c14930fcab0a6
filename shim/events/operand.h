/* The names within a definition's formula. */
#pragma once

#include "events/catalog.h"

/* What a name in a formula stands for: an event, or for a metric something else too. */
struct operand {
    struct named_event event;
    struct definition *metric;
    const char *column; /* "calls", "time_ns" or "elapsed_ns" */
};

/* Finds the name that starts `text` and returns its length; or returns 0, and may set *error. */
size_t operand_find(struct catalog *catalog, const char *text, bool in_metric,
                    struct operand *operand, const char **error);

/* What names meant outside the definition that is being resolved. */
struct scope {
    bool in_preset;
    size_t only_core;
};

/* Returns why the definition cannot be entered, or NULL; it must be left only then. */
const char *definition_enter(struct catalog *catalog, struct definition *definition,
                             struct scope *outer);
void definition_leave(struct catalog *catalog, struct definition *definition,
                      const struct scope *outer);
