/* Where a run's results go. Async-signal-safe. Failures are negative errno values. */
#pragma once

#include "base/text.h"

/* Makes a directory and its parents, whoever else is doing the same. `path` is restored. */
int directory_make(char *path);

/*
 * Makes this user's stand-in for a run directory that cannot be written, under `temporary`
 * (NULL for /tmp), and adds its path to `path`.
 */
int directory_make_stand_in(struct text *path, const char *temporary, const char *run_name);
