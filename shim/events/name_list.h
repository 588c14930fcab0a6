/* Lists as people type them. */
#pragma once

#include "base/arena.h"

/*
 * Each returns the next item without blanks or quotes and moves *rest past it, or returns NULL at
 * the end. Commas separate items; blanks separate events too. Neither splits "pmu/.../".
 */
char *list_next_item(struct arena *arena, const char **rest);
char *list_next_event(struct arena *arena, const char **rest);
/* The same for C++ names, which hold commas within <...> and (...). */
char *list_next_function(struct arena *arena, const char **rest);
/* Of "operator" and the signs after it, which are no brackets; 0 if the text starts otherwise. */
size_t cxx_operator_length(const char *text);
