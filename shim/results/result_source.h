/* One process's result, as either layout of files takes it. */
#pragma once

#include "results/side_file.h"

struct result_source {
    struct result_info *info; /* of one process */
    /* NULL if there are none yet. It sets the process's `rows`, and may add omissions. */
    void (*write_rows)(struct result_source *source, size_t process_index, struct text *out);
    struct side_source *sides[SIDE_KINDS]; /* NULL for those that it lacks */
};

/* A bit for each kind of side file that it has. */
static inline unsigned result_source_sides(const struct result_source *source)
{
    unsigned kinds = 0;
    for (enum side_kind kind = 0; source->write_rows && kind < SIDE_KINDS; kind++)
        kinds |= (unsigned)(source->sides[kind] != NULL) << kind;
    return kinds;
}
