/* Arithmetic over named values, for metrics. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

enum { FORMULA_MAX_DEPTH = 32, FORMULA_MAX_STEPS = 2048 };

/* Numbers, names, + - * /, parentheses, min(a, b) and max(a, b). */
struct formula;

/*
 * Finds the longest name at the start of `text`. Returns its length and sets *variable, or
 * returns 0 and may set *error.
 */
typedef size_t formula_name_finder(void *context, const char *text, size_t *variable,
                                   const char **error);

/* Returns NULL and sets *error if `text` is no formula. */
const struct formula *formula_parse(struct arena *arena, const char *text,
                                    formula_name_finder *find_name, void *context,
                                    const char **error);

/* NaN stands for an absent value, in and out; dividing by 0 gives it too. Async-signal-safe. */
double formula_evaluate(const struct formula *formula, const double variables[]);

/* Whether it only adds and subtracts variables, each perhaps times a number. */
bool formula_is_sum(const struct formula *formula);
