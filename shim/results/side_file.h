/*
 * What a result holds besides its rows. Each kind has a folder in the run's directory, where its
 * file has the name of the result's CSV. A host's processes share it, as they share the CSV.
 * Async-signal-safe.
 */
#pragma once

#include "results/draft.h"
#include "results/result_info.h"

enum side_kind { SIDE_SERIES, SIDE_SAMPLES, SIDE_KINDS };

struct side_source {
    /* Once for a file, so it may depend only on what a host's processes share, such as events. */
    void (*write_header)(struct side_source *side, const struct result_info *info,
                         struct text *out);
    /* Called after the rows were written. Each line must say its `process_index`. */
    void (*write_lines)(struct side_source *side, const struct result_info *info,
                        size_t process_index, struct text *out);
};

/* The folder, which is also the kind's word in the .ini. */
const char *side_folder(enum side_kind kind);
bool side_is_folder(const char *name);

/* Makes the folder and names the draft. Returns 0 or a negative errno value. */
int side_name_draft(struct draft *draft, enum side_kind kind, const char *directory,
                    const char *stem, uint32_t number);

/* For the .ini's `side_files`: the words of the kinds whose bits are set, or NULL for none. */
enum { SIDE_LIST_SIZE = 64 };
const char *side_list_spell(char buffer[SIDE_LIST_SIZE], unsigned kinds);
unsigned side_list_parse(const char *list);
