/* One process's result, as either layout of files takes it. */
#pragma once

#include "results/result_info.h"

struct result_source {
    struct result_info *info; /* of one process */
    /* NULL if there are none yet. It sets the process's `rows`, and may add omissions. */
    void (*write_rows)(struct result_source *source, size_t process_index, struct text *out);
};
