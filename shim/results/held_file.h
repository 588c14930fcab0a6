/* A file that is kept open, to be rewritten once a sandbox forbids opening it. Async-signal-safe.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/text.h"

struct held_file {
    int fd;
    dev_t device;
    ino_t inode;
};

bool held_file_open(struct held_file *file, const char *path);
/* Returns the descriptor, at the start of the file, or a negative errno if the program closed it.
 */
int held_file_rewind(const struct held_file *file);
/* Ends the file where `out` ends. Returns 0 or a negative errno. */
int held_file_finish(struct text *out);
