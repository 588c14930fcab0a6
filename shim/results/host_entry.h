/*
 * One process in a host's files. A new one is appended; to change one that is there, all files are
 * written anew. Not for the measured program. Failures are negative errno values.
 */
#pragma once

#include "results/host_file.h"

/* A process that may still change. A zeroed struct is in no file. */
struct host_entry {
    struct host_file *file;
    struct host_entry *next; /* in the files' order */
    size_t index;
    struct span spans[HOST_PARTS];
    struct span new_spans[HOST_PARTS];
    bool is_outdated; /* the caller sets it, and a rewrite that succeeds clears it */
    bool has_left;    /* a rewrite left it out: it has other columns, or the loader set this */
};

/* Gives an outdated entry's present result, which lasts until the next call, or NULL. */
typedef struct result_source *host_entry_loader(struct host_entry *entry);

/* Appends to the one of `files` that suits it: see host_files_find(). */
int host_entry_append(struct host_file **files, const struct result_writing *writing,
                      struct host_entry *entry, struct result_source *source);
/* This and the above need HOST_PARTS drafts in `writing`. */
int host_entries_rewrite(struct host_file *file, const struct result_writing *writing,
                         host_entry_loader *load);
/* The entry stays in the files as it is. */
void host_entry_forget(struct host_entry *entry);
/* Forgets an entry that has left, and removes the files if it was the last in them. */
void host_entry_release(struct host_file **files, const struct result_writing *writing,
                        struct host_entry *entry);
