/* Senders that never let up keep the recorder from nothing else, and no earlier message waits. */
#include "recorder/server/peers.h"

#include <unistd.h>

#include "check.h"
#include "recorder/server/members.h"
#include "recorder/server/sockets/sharing.h"

enum { QUEUED = 100, ENDLESS = 2000 };

static char name[64];
static enum watched *last_peer;
static int sender;
static int read_count;
static void (*after_each_message)(void);

static void send_one(void)
{
    const struct message message = {.kind = MESSAGE_RESUME};
    CHECK_EQUAL(recorder_send(sender, &message, NULL, 0, MSG_DONTWAIT), 0);
}

static void connect_anew(void)
{
    CHECK((sender = recorder_connect(name, &(struct ucred){0})) >= 0);
}

static void come_and_go(void)
{
    connect_anew();
    send_one();
    close(sender);
}

/* The rest of the recorder. */
struct recorder recorder;

struct member *members_find(pid_t pid, uint64_t store_id)
{
    (void)pid, (void)store_id;
    if (++read_count < ENDLESS && after_each_message)
        after_each_message();
    return NULL;
}

bool recorder_watch(int fd, enum watched *watched)
{
    (void)fd;
    last_peer = watched;
    return true;
}

void recorder_unwatch(int fd)
{
    close(fd);
}

bool recorder_has_room(size_t fds)
{
    return fds > 0;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define NEVER_CALLED(declaration) \
    declaration                   \
    {                             \
        abort();                  \
    }
/* NOLINTBEGIN(misc-unused-parameters) */
NEVER_CALLED(void members_add(pid_t pid, uint64_t store_id, int store_fd, int pidfd))
NEVER_CALLED(void members_finish(struct member *member, uint32_t request))
NEVER_CALLED(void members_resume(struct member *member))
NEVER_CALLED(void members_checkpoint_all(bool asked))
NEVER_CALLED(void member_reply(const struct member *member, uint32_t request, int first,
                               int second))
NEVER_CALLED(int sharing_start(struct member *member, bool may_open))
NEVER_CALLED(bool held_threads_add(struct held_threads *threads, const struct message *message,
                                   const int fds[], size_t fd_count))
NEVER_CALLED(bool sampled_process_add_thread(struct sampled_process *process,
                                             const struct message *message, const int fds[],
                                             size_t fd_count))
/* NOLINTEND(misc-unused-parameters) */

static void listen_as_recorder(void)
{
    snprintf(name, sizeof(name), "regionstat-test/%d", getpid());
    struct sockaddr_un address;
    socklen_t size = recorder_address(&address, name);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0);
    CHECK(bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, QUEUED) == 0);
    CHECK_EQUAL(dup2(fd, RECORDER_LISTENER_FD), RECORDER_LISTENER_FD);
}

static void test_endless_messages(void)
{
    connect_anew();
    CHECK(peers_accept());
    for (int i = 0; i < QUEUED; i++)
        send_one();
    after_each_message = send_one;
    peers_read(last_peer);
    CHECK(read_count >= QUEUED && read_count < 2 * QUEUED);
}

static void test_endless_connections(void)
{
    read_count = 0;
    after_each_message = come_and_go;
    come_and_go();
    CHECK(!peers_accept());
    CHECK(read_count > 0 && read_count < QUEUED);
    after_each_message = NULL;
    CHECK(peers_accept());
}

int main(void)
{
    listen_as_recorder();
    test_endless_messages();
    test_endless_connections();
    return 0;
}
