/* Users' text in a CSV, so that it reads back exactly and stays text. Async-signal-safe. */
#pragma once

#include "base/text.h"

bool cell_needs_quotes(const char *string);
/* A whole cell, without the comma. */
void cell_add_text(struct text *text, const char *string);
