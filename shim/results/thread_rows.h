/* From a thread's snapshot to its rows in the CSV. Async-signal-safe. */
#pragma once

#include "results/csv_writer.h"

/* `notes` are for every row. */
void thread_rows_write(struct csv_writer *writer, const struct snapshot *snapshot,
                       const struct thread_record *thread, note_set notes);
/* The one row for what the process used outside its measured threads. */
void thread_rows_write_unseen(struct csv_writer *writer, const struct slot_layout *layout,
                              struct usage usage, note_set notes);
