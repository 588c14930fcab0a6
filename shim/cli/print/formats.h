/* The forms in which a report is written: see docs/reports.md. */
#pragma once

#include <stdio.h>

#include "cli/merge/view.h"
#include "cli/print/grid.h"

void print_table(const struct view *view, const struct terminal *terminal);
/* One paragraph for each, after `lead`. */
void print_findings(const struct findings *findings, const char *lead,
                    const struct terminal *terminal);
