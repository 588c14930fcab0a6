/* One process's samples: its threads' rings, and the side file that they become. */
#pragma once

#include "recorder/protocol.h"
#include "recorder/server/process_ids.h"
#include "recorder/server/recorder.h"
#include "results/side_file.h"
#include "store/view.h"

/* Each of the others accepts NULL, which this returns unless the process asks for samples. */
struct sampled_process *sampled_process_create(struct store_view *store,
                                               const struct process_ids *ids);
void sampled_process_destroy(struct sampled_process *process);
struct side_source *sampled_process_side(struct sampled_process *process);
/* Why some threads have no samples, or NULL. */
const char *sampled_process_shortfall(const struct sampled_process *process);

/* Returns whether it has taken the descriptors. */
bool sampled_process_add_thread(struct sampled_process *process, const struct message *message,
                                const int fds[], size_t fd_count);
/* For a WATCHED_RING that is half full, or whose thread is gone. The next call drains it. */
void sampled_process_note_event(enum watched *watched, bool is_gone);
void sampled_process_tend(struct sampled_process *process);
