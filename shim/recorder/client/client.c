#include "recorder/client/client.h"

#include <linux/futex.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/sandbox.h"
#include "recorder/client/connection.h"

/* The longer wait is for as long as the recorder is seen to be writing this process's result. */
#define PATIENCE_NS (2 * NS_PER_SECOND)
#define PATIENCE_WHILE_WRITING_NS (30 * NS_PER_SECOND)
#define CHECK_EVERY_NS (NS_PER_SECOND / 100)

void client_join(struct recorder_client *client, const struct store *store, int store_fd)
{
    if (store_fd < 0)
        return;
    /* The recorder could open one too, but only while the process has not been reaped. */
    const int fds[] = {store_fd, (int)system_call(SYS_pidfd_open, store->header->pid)};
    struct message message = {.kind = MESSAGE_JOIN, .store_id = (uint64_t)clock_ticks()};
    size_t count = fds[1] >= 0 ? 2 : 1;
    connection_leave_crowd();
    if (connection_send(&message, fds, count))
        *client = (struct recorder_client){store->header, message.store_id, 0};
    while (count > 0)
        file_close(fds[--count]);
}

bool client_could_join(void)
{
    return sandbox_allows(SYSTEM_CALL(SYS_memfd_create)) &&
           sandbox_allows(SYSTEM_CALL(SYS_ftruncate)) && sandbox_allows(SYSTEM_CALL(SYS_sendmsg)) &&
           sandbox_allows(SYSTEM_CALL(SYS_madvise, 0, 0, MADV_DONTFORK));
}

void client_share_group(const struct recorder_client *client, const struct thread_record *thread,
                        size_t index, const struct group *group)
{
    if (!client_has_joined(client))
        return;
    /* All of them, as a member whose last descriptor is closed leaves its group. */
    int fds[MAX_GROUP_SIZE];
    for (size_t i = 0; i < group->spec->size; i++)
        fds[i] = group->members[i].descriptor.fd;
    struct message message = {.kind = MESSAGE_COUNTERS,
                              .store_id = client->store_id,
                              .thread = thread,
                              .serial = thread->serial,
                              .group = index};
    connection_send(&message, fds, group->spec->size);
}

bool client_share_samples(const struct recorder_client *client, const struct thread_record *thread,
                          const int fds[], size_t fd_count)
{
    struct message message = {.kind = MESSAGE_SAMPLES,
                              .store_id = client->store_id,
                              .thread = thread,
                              .serial = thread->serial};
    return connection_send(&message, fds, fd_count);
}

bool client_tell(const struct recorder_client *client, struct message message)
{
    message.store_id = client->store_id;
    return client_has_joined(client) && connection_send(&message, NULL, 0);
}

static bool is_worth_waiting(const struct recorder_client *client, int64_t since_ns,
                             enum patience patience)
{
    int64_t waited_ns = clock_ns(CLOCK_MONOTONIC) - since_ns;
    bool is_writing = LOAD(client->header->writer) == WRITER_RECORDER;
    return client_has_joined(client) && (is_writing || patience == WAIT_WHILE_BUSY) &&
           waited_ns < (is_writing ? PATIENCE_WHILE_WRITING_NS : PATIENCE_NS) &&
           connection_is_alive();
}

bool client_ask(struct recorder_client *client, struct message message, enum patience patience,
                int32_t answer[2])
{
    message.request = __atomic_add_fetch(&client->requests, 1, __ATOMIC_RELAXED);
    int64_t since_ns = clock_ns(CLOCK_MONOTONIC);
    while (!client_tell(client, message)) {
        if (!client_has_joined(client) || !connection_is_congested() ||
            !is_worth_waiting(client, since_ns, patience))
            return false;
    }
    struct store_reply *reply = &client->header->replies[message.request % STORE_REPLIES];
    const struct timespec slice = {.tv_nsec = CHECK_EVERY_NS};
    uint32_t seen;
    for (bool waits = true; (seen = LOAD_ACQUIRE(reply->request)) != message.request && waits;) {
        if (system_call(SYS_futex, &reply->request, FUTEX_WAIT, seen, &slice) != 0)
            waits = is_worth_waiting(client, since_ns, patience);
    }
    answer[0] = LOAD(reply->values[0]);
    answer[1] = LOAD(reply->values[1]);
    return seen == message.request;
}
