/* The part of a report that sets the ranks side by side. It needs results of --mpi. */
#pragma once

#include "cli/profile/view.h"
#include "cli/render/grid.h"
#include "cli/render/json_writer.h"

void mpi_section_print(const struct view *view, const struct terminal *terminal);
void mpi_section_add_json(struct json *json, const struct view *view);
