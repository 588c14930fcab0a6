/* The notes that only a function's rows can have. Async-signal-safe. */
#pragma once

#include "results/result_info.h"
#include "results/snapshot.h"

/* The functions that the omissions name, as NAME or NAME@FILE. */
struct hash_table function_notes_omitted(struct arena *arena, const struct result_info *info);
/* After snapshot_total(), with the same `costs`. */
void function_notes_add(struct snapshot *snapshot, const struct hash_table *omitted,
                        const struct marker_cost costs[]);
