/* What this machine allows, and how many counters it really has. */
#pragma once

#include "cli/render/grid.h"
#include "events/cpu_model.h"

/* Prints "  LABEL  text" as every line of `check` is printed. */
void check_print_fact(struct arena *arena, const struct terminal *terminal, const char *label,
                      const char *text);

void machine_print(struct catalog *catalog, const struct terminal *terminal);
/* What is known of the CPU that --cpu names. */
void machine_print_other(struct catalog *catalog, const struct terminal *terminal);
