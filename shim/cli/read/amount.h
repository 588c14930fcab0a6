/* A number in a result or a report. */
#pragma once

#include "base/text.h"

/* Exact for every 64-bit count, which a double is not. NaN stands for an empty cell. */
typedef long double amount;

/* For programs to read: every digit of a whole number, and nothing for an absent one. */
void amount_add(struct text *out, amount number);
/* A number that may end in "%". */
bool percent_parse(const char *text, double *percent);
