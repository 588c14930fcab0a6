/*
 * The host's files that a writer has open: one set for each kind of columns. Not for the measured
 * program. Failures are negative errno values.
 */
#pragma once

#include "base/hash_table.h"
#include "results/host_parts.h"

struct host_file {
    struct host_file *next;
    struct arena arena;
    const char *shared; /* the .ini's text before any process */
    struct host_parts parts;
    size_t process_count;
    size_t left_count; /* of those, the ones that have moved to other files */
    struct hash_table omissions;
    struct host_entry *entries;
};

/*
 * Finds the one of `files` that has the same events, labels and side files. If there is none, it
 * takes over such files that nobody is writing, or starts them.
 */
int host_files_find(struct host_file **files, const struct result_writing *writing,
                    const struct result_source *source, struct host_file **found);
/* From the list and from the disk. */
void host_files_remove(struct host_file **files, const struct result_writing *writing,
                       struct host_file *file);
/* Once every entry is forgotten. */
void host_files_close(struct host_file **files);

bool host_file_has_columns_of(const struct host_file *file, const struct result_source *source);
/* It is not new the next time. */
bool host_file_is_new_omission(struct host_file *file, const struct omission_info *omission);
/* A text at the end of a part, in the draft's buffer. */
struct text host_file_appending(const struct host_file *file, size_t part, struct draft *draft);
