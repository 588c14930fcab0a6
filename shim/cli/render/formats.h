/* The forms in which a report is written: see docs/reports.md. */
#pragma once

#include <stdio.h>

#include "base/text.h"
#include "cli/profile/view.h"
#include "cli/render/grid.h"

void print_csv(const struct view *view, struct text *out);
void print_json(const struct view *view, struct text *out);
void print_html(const struct view *view, struct text *out);
void print_folded(const struct view *view, struct text *out);
void print_pprof(const struct view *view, struct text *out);
void print_trace(const struct view *view, struct text *out);
void print_table(const struct view *view, const struct terminal *terminal);

/* What follows the tables, for some that have no footnote marks. */
void print_table_notes(const struct view *view, const struct terminal *terminal);
void print_findings(const struct findings *findings, const struct terminal *terminal);
