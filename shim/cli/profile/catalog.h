/* What a profile learns from the .ini files: its results and its measures. */
#pragma once

#include "cli/profile/profile.h"

/* Adds a result, unless the file is an .ini of some other kind. */
void catalog_add_result(struct profile *profile, struct arena *scratch,
                        const struct result_files *files);
/* Puts the results of each run, and of each rank in it, side by side, and drops repeated files. */
void catalog_sort_results(struct profile *profile);

/* Letter case is ignored. NO_MEASURE if there is none. */
size_t catalog_find_measure(const struct profile *profile, const char *name);
size_t catalog_add_measure(struct profile *profile, const char *name, enum measure_kind kind);
/* Once every measure is known. */
void catalog_parse_formulas(struct profile *profile);
