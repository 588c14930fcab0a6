/* Users' text in a CSV, so that it reads back exactly and stays text. Async-signal-safe. */
#pragma once

#include "base/text.h"

bool cell_needs_quotes(const char *string);
/* Whether a cell starts with the ' that keeps a spreadsheet from running the text after it. */
bool cell_is_guarded(const char *cell);
/* A whole cell, without the comma. */
void cell_add_text(struct text *text, const char *string);
