/* A comparison as a table or as CSV. The view is of its united profile. */
#pragma once

#include "base/text.h"
#include "cli/profile/comparison.h"
#include "cli/render/grid.h"

void comparison_print_table(const struct comparison *comparison, const struct view *view,
                            const struct terminal *terminal);
void comparison_print_csv(const struct comparison *comparison, const struct view *view,
                          struct text *out);
