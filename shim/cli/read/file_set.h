/* From the paths that a user names to the result files that they mean. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#include "base/arena.h"

/* Either file may be missing. */
struct result_files {
    const char *csv;
    const char *ini;
    const char *identity;  /* the same for two spellings of one file */
    const char *first_run; /* the run that launched this one, or NULL */
    bool in_stand_in;      /* as the run's directory could not be written */
    bool named;            /* by the user, not found in a directory */
};

/* A zeroed struct is an empty set. */
struct file_set {
    struct result_files *files;
    size_t count;
    const char *remark; /* "the newest in DIR" if an output directory was named, or NULL */
    bool is_newest;
    struct run_listing *siblings; /* of the last run that was added */
    time_t since;                 /* siblings that are older than this are not opened */
};

/*
 * Adds a result; a run's directory with the runs that it launched; the repeats of DIR/RUN; or an
 * output directory's newest run or `every_run`. Returns NULL, or why the path gives no result.
 */
const char *file_set_add(struct arena *arena, struct file_set *set, const char *path,
                         bool every_run);
/* Adds the repeats of DIR/RUN, whether or not that is a run as well. */
void file_set_add_repeats(struct arena *arena, struct file_set *set, const char *path);
/* Adds the results in one run's directory, and no others. */
void file_set_add_directory(struct arena *arena, struct file_set *set, const char *directory);
