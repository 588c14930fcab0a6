/* Users' text in result files, so that it reads back exactly and stays text. Async-signal-safe. */
#pragma once

#include "base/text.h"

bool cell_needs_quotes(const char *string);
/* A whole CSV cell, without the comma. */
void cell_add_text(struct text *text, const char *string);
/* "/name" within a `path` cell, which the caller quotes if any of its names needs that. */
void cell_add_path_step(struct text *text, const char *name);

/* "key = value" lines of the .ini. A NULL value, or a negative number, writes nothing. */
void cell_add_ini_text(struct text *text, const char *key, const char *value);
void cell_add_ini_number(struct text *text, const char *key, int64_t value);
