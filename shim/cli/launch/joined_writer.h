/* Joined rows as an ordinary result, with the plan's events and metrics for columns. */
#pragma once

#include "cli/launch/joined.h"
#include "results/result_info.h"
#include "results/subject.h"

/*
 * `subject` has the schedule and the run; `first` describes the process. `ending` gives its
 * state, and is NULL if no pass has rows. False after a message.
 */
bool joined_write(struct joined *joined, struct subject subject, const struct result_info *first,
                  const struct result_info *ending);
