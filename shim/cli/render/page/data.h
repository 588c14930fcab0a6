/* What the page draws: the JSON report without its paths, and with what only the page needs. */
#pragma once

#include "base/text.h"
#include "cli/profile/view.h"

void print_page_data(const struct view *view, struct text *out);
