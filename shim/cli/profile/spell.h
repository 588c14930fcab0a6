/* Numbers and names as people read them. An absent number is "-". */
#pragma once

#include "cli/profile/value.h"

/* With \xNN for what a terminal would act on. */
const char *spell_printable(struct arena *arena, const char *text);
/* "1,234,567"; a small mean keeps its fraction. */
const char *spell_count(struct arena *arena, amount count);
/* With one or two decimals. A table may have millions, for which printf() is slow. */
const char *spell_fixed(struct arena *arena, double number, unsigned decimals, const char *suffix);
/* "12.3 ms" */
const char *spell_time(struct arena *arena, amount nanoseconds);
/* "1 thread", "12 threads" */
const char *spell_plural(struct arena *arena, amount count, const char *one, const char *many);
/* In the measure's unit, as "12.3 ms". */
const char *spell_number(struct arena *arena, const struct measure *measure, amount number);
/* The same, after ">" if it is partial and "~" if it is scaled. */
const char *spell_value(struct arena *arena, const struct measure *measure, struct value value);
/* "+2.50%" */
const char *spell_change(struct arena *arena, double percent);
/* A measure's name, but "elapsed" and "summed time" for those. */
const char *spell_measure(const struct measure *measure);
