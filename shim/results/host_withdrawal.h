/* For a process whose recorder is gone, and which has written files of its own. */
#pragma once

#include "results/result_file.h"

/*
 * Takes its rows and its section out of the host's files, so that they stand only once. It leaves
 * files that a recorder still holds. Async-signal-safe.
 */
void host_withdraw(struct arena *arena, const struct result_writing *writing,
                   const struct result_info *info, struct host_seat seat);
