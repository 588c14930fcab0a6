/* Regions from function names and from OpenMP: see docs/functions.md. */
#pragma once

#include <stdbool.h>

/*
 * From the constructor of a measured process: patches what is loaded, and what will be. Returns
 * whether anything that was asked for will not be measured.
 */
bool functions_start(void);

/* Before the program is replaced: notes the patches that it has overwritten. Async-signal-safe. */
void functions_check_patches(void);

/* As the process exits: names the patterns that never matched, and gives the status to exit with.
 */
int functions_finish(int status);
