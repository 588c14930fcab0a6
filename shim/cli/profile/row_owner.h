/* Which process, thread and tree a row belongs to. */
#pragma once

#include "cli/profile/merge.h"

bool row_is_of_another_process(const struct merge *merge, const struct record *row);
/* Whether the options let the row's process in. */
bool row_is_selected(const struct merge *merge, const struct record *row);
void row_begin_process(struct merge *merge, const struct record *row);
/* Sets the merge's thread and tree. */
void row_find_thread(struct merge *merge, const struct record *row, bool is_new_process);

static inline struct merged_process *last_process(const struct profile *profile)
{
    return &profile->processes[profile->process_count - 1];
}
