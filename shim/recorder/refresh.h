/* For the command: has the recorders on this host write what they have. */
#pragma once

#include <stddef.h>

/* Each path is a result, a run's directory or an output directory. Returns once they are current.
 */
void recorder_refresh(const char *const paths[], size_t count);
