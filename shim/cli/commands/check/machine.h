/* What this machine allows, and how many counters it really has. */
#pragma once

#include "cli/render/grid.h"
#include "events/cpu_model.h"

/* Prints "  LABEL  text" as every line of `check` is printed. */
void check_print_fact(struct arena *arena, const struct terminal *terminal, const char *label,
                      const char *text);

void machine_print(struct arena *arena, const struct terminal *terminal,
                   const struct cpu_model *cpu);
