/* What a process has its recorder do. Async-signal-safe. Each does nothing without a recorder. */
#pragma once

#include "counters/group.h"
#include "recorder/protocol.h"
#include "store/store.h"

/* A zeroed struct has no recorder. */
struct recorder_client {
    struct store_header *header;
    uint64_t store_id;
    uint32_t requests;
};

/* Hands over the store, and closes `store_fd`. */
void client_join(struct recorder_client *client, const struct store *store, int store_fd);
/* Whether a seccomp filter leaves a forked child the means to join. */
bool client_could_join(void);

static inline bool client_has_joined(const struct recorder_client *client)
{
    return client->header && LOAD(client->header->refusal) != STORE_MAGIC;
}

void client_share_group(const struct recorder_client *client, const struct thread_record *thread,
                        size_t index, const struct group *group);
/* These return whether the recorder was told. */
bool client_share_samples(const struct recorder_client *client, const struct thread_record *thread,
                          const int fds[], size_t fd_count);
bool client_tell(const struct recorder_client *client, struct message message);

/* What to do while the recorder is busy with other processes. */
enum patience { WAIT_WHILE_BUSY, GIVE_UP_IF_BUSY };

/* Waits for the answer, within a bound, and returns whether it came. */
bool client_ask(struct recorder_client *client, struct message message, enum patience patience,
                int32_t answer[2]);
