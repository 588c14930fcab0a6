/* Where a result's side file is: see results/side_file.h. */
#pragma once

#include "cli/read/file_set.h"
#include "results/side_file.h"

/* NULL if the result has no CSV. The file counts only for processes whose .ini lists its kind. */
const char *side_path_of(struct arena *arena, const struct result_files *files,
                         enum side_kind kind);
