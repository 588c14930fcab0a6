/*
 * A file that takes its name only once it is whole. Async-signal-safe. Failures are negative errno
 * values.
 */
#pragma once

#include <limits.h>

#include "base/text.h"

/* Writes of whole, aligned 64 KiB take half the kernel's time. A text keeps one byte for a NUL. */
enum { DRAFT_BUFFER = (64 << 10) + 1 };

/* Too large for a small stack. */
struct draft {
    struct text out;
    bool is_unnamed;
    char path[PATH_MAX];
    char hidden_path[PATH_MAX];
    char buffer[DRAFT_BUFFER];
};

enum draft_kind {
    DRAFT_EXCLUSIVE, /* fails with -EEXIST while another has a draft of this name */
    DRAFT_REPLACING,
    DRAFT_UNNAMED, /* the same, but a kill leaves nothing behind; needs /proc */
};

enum draft_placing {
    PLACE_NEW,
    PLACE_QUICKLY,
    PLACE_DURABLY, /* lets the file system send it to the disk as it replaces the old one */
};

/* These set the paths alone. A number above 1 follows the stem. The second keeps the hidden path.
 */
void draft_name(struct draft *draft, const char *directory, const char *stem, uint32_t number,
                const char *extension);
const char *draft_rename(struct draft *draft, const char *extension);

int draft_open(struct draft *draft, enum draft_kind kind);
/* Puts it in place, or removes it if it could not be written. With `kept_fd` it stays open. */
int draft_finish(struct draft *draft, enum draft_placing placing, int *kept_fd);
void draft_discard(struct draft *draft);
