/* The hot functions in a table and in JSON. Each does nothing unless the view has its samples. */
#pragma once

#include "cli/profile/view.h"
#include "cli/render/grid.h"
#include "cli/render/json_writer.h"

void hot_section_print(const struct view *view, const struct terminal *terminal);
/* What a table ends with: the option that measures the hottest functions exactly. */
void hot_section_print_advice(const struct view *view, const struct terminal *terminal);

/* A member of the report, and one of a group. `most_lines` is for each function. */
void hot_section_add_json(struct json *json, const struct view *view);
void hot_section_add_tree_json(struct json *json, const struct view *view,
                               const struct view_tree *shown, size_t most_lines);
