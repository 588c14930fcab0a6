/* From a thread's snapshot to its rows in the CSV. Async-signal-safe. */
#pragma once

#include "results/csv_writer.h"

/* `notes` are for every row. */
void thread_rows_write(struct csv_writer *writer, const struct snapshot *snapshot,
                       const struct thread_record *thread, note_set notes);
