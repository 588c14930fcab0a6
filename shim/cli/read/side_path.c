#include "cli/read/side_path.h"

#include <string.h>

#include "cli/read/file_names.h"

const char *side_path_of(struct arena *arena, const struct result_files *files, enum side_kind kind)
{
    if (!files->csv)
        return NULL;
    /* A link to a result leads to its side files too. */
    const char *csv = file_name_resolved(arena, files->csv);
    return file_name_in(arena, file_name_in(arena, file_name_parent(arena, csv), side_folder(kind)),
                        basename(csv));
}
