/*
 * One process's files: it claims a name that no other has, and replaces each file whole.
 * Async-signal-safe. Failures are negative errno values.
 */
#pragma once

#include "results/directory.h"
#include "results/draft.h"
#include "results/result_source.h"
#include "store/records.h"

/* A zeroed struct has claimed no name. */
struct result_file {
    uint32_t number; /* the <n> of its name in the run's directory, from 1 */
    uint32_t stand_in_number;
    char stem[NAME_MAX - sizeof(".4294967295.csv")];
};

struct result_writing {
    const struct result_place *place;
    struct draft *draft; /* scratch space */
    bool may_be_unnamed; /* see DRAFT_UNNAMED */
    bool is_durable;
    uint32_t *shared_number;       /* gets the number as soon as it is claimed, unless NULL */
    struct host_seat *shared_seat; /* likewise, before anything is written there */
};

static inline enum draft_kind replacing_draft(const struct result_writing *writing)
{
    return writing->may_be_unnamed ? DRAFT_UNNAMED : DRAFT_REPLACING;
}

/* Only an .ini, which says that the process has started. */
int result_file_write_start(struct result_file *file, const struct result_writing *writing,
                            const struct result_source *source);
int result_file_write(struct result_file *file, const struct result_writing *writing,
                      struct result_source *source);
/*
 * After that has failed: writes to the stand-in, and leaves an empty .ini in the run's directory
 * for a report to find.
 */
int result_file_write_elsewhere(struct result_file *file, const struct result_writing *writing,
                                struct result_source *source);
/* Tells the user what came of the two. */
void result_file_say_failure(const struct result_place *place, int error, int error_elsewhere);
