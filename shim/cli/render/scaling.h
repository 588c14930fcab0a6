/* The scaling report, of a view that has one. */
#pragma once

#include "cli/profile/scaling.h"
#include "cli/render/grid.h"
#include "cli/render/json_writer.h"

void scaling_print_table(const struct view *view, const struct terminal *terminal);
void scaling_print_csv(const struct view *view, struct text *out);
/* Adds the member "scaling" to an open object. */
void scaling_add_json(struct json *json, const struct scaling *scaling);
