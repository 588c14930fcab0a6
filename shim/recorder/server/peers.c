#include "recorder/server/peers.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "recorder/server/members.h"
#include "recorder/server/sockets/sharing.h"

/* A stranger is another user's process that has not shown a secret yet. */
#define STRANGERS_TIME_NS NS_PER_SECOND
enum { MOST_STRANGERS = 256, USUAL_MESSAGES = 8, PEERS_AT_ONCE = 64 };

struct peer {
    enum watched watched;
    struct peer *next;
    struct peer **link; /* that points to this one */
    int fd;
    int64_t since_ns;
    bool is_trusted;
    bool awaits_refresh;
};

struct received {
    struct message message;
    struct ucred sender;
    int fds[MESSAGE_MOST_FDS];
    size_t fd_count;
};

static struct peer *peers;
static size_t peer_count;
static size_t stranger_count;
static size_t refresh_count;
static struct hash_table secrets;
static struct hash_table marks;

static void drop(struct peer *peer)
{
    *peer->link = peer->next;
    if (peer->next)
        peer->next->link = peer->link;
    peer_count--;
    stranger_count -= !peer->is_trusted;
    refresh_count -= peer->awaits_refresh;
    recorder_unwatch(peer->fd);
    free(peer);
}

/* Returns recvmsg()'s result. */
static ssize_t receive(int fd, struct received *received)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(received->fds))];
    } control;
    struct iovec body = {&received->message, sizeof(received->message)};
    struct msghdr whole = {.msg_iov = &body,
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = sizeof(control)};
    ssize_t length = recvmsg(fd, &whole, MSG_DONTWAIT);
    received->sender = (struct ucred){.uid = (uid_t)-1};
    received->fd_count = 0;
    for (struct cmsghdr *part = length < 0 ? NULL : CMSG_FIRSTHDR(&whole); part;
         part = CMSG_NXTHDR(&whole, part)) {
        if (part->cmsg_type == SCM_CREDENTIALS)
            memcpy(&received->sender, CMSG_DATA(part), sizeof(received->sender));
        size_t bytes = part->cmsg_type == SCM_RIGHTS ? part->cmsg_len - CMSG_LEN(0) : 0;
        for (size_t at = 0; at < bytes && received->fd_count < MESSAGE_MOST_FDS; at += sizeof(int))
            memcpy(&received->fds[received->fd_count++], CMSG_DATA(part) + at, sizeof(int));
    }
    return length;
}

static bool is_our_user_or_root(uid_t uid)
{
    return uid == geteuid() || uid == 0;
}

static bool admit(struct peer *peer, uint64_t secret)
{
    if (peer->is_trusted && secret) {
        hash_table_add_once(&secrets, &recorder.lasting, secret);
    } else if (!peer->is_trusted && hash_table_has(&secrets, secret)) {
        peer->is_trusted = true;
        stranger_count--;
    }
    return peer->is_trusted;
}

/* Takes from `received` the descriptors that are to be kept. */
static void obey(struct peer *peer, struct received *received)
{
    const struct message *message = &received->message;
    if (message->kind == MESSAGE_REFRESH) {
        refresh_count += !peer->awaits_refresh;
        peer->awaits_refresh = true;
        members_checkpoint_all(true);
        return;
    }
    if (message->kind == MESSAGE_JOIN && received->fd_count > 0) {
        int pidfd = received->fd_count > 1 ? received->fds[--received->fd_count] : -1;
        members_add(received->sender.pid, message->store_id, received->fds[0], pidfd);
        return;
    }
    struct member *member = members_find(received->sender.pid, message->store_id);
    if (!member)
        return;
    if (message->kind == MESSAGE_COUNTERS) {
        if (held_threads_add(&member->threads, message, received->fds, received->fd_count))
            received->fd_count = 0;
    } else if (message->kind == MESSAGE_SAMPLES) {
        if (sampled_process_add_thread(member->samples, message, received->fds, received->fd_count))
            received->fd_count = 0;
    } else if (message->kind == MESSAGE_RESUME) {
        members_resume(member);
    } else if (message->kind == MESSAGE_COUNT_SOCKETS) {
        /* One that has become another user must not have us open what it could not. */
        member_reply(member, message->request,
                     sharing_start(member, is_our_user_or_root(received->sender.uid)), 0);
    } else if (message->kind == MESSAGE_FINISH) {
        members_finish(member, message->request);
    } else {
        bool was_set = message->kind == MESSAGE_SET_MARK
                           ? !hash_table_add_once(&marks, &recorder.lasting, message->mark)
                           : hash_table_has(&marks, message->mark);
        if (message->request)
            member_reply(member, message->request, was_set, 0);
    }
}

static size_t messages_waiting(int fd)
{
    int bytes = 0;
    ioctl(fd, FIONREAD, &bytes);
    return howmany((size_t)bytes, sizeof(struct message));
}

/*
 * It reads all that was sent before the call, as a death is acted on next. It does not go on until
 * the socket is empty: children may fill it faster than we read, while others wait for an answer.
 */
void peers_read(enum watched *watched)
{
    struct peer *peer = (struct peer *)watched;
    for (size_t count = 1, most = USUAL_MESSAGES; count <= most; count++) {
        struct received received;
        ssize_t length = receive(peer->fd, &received);
        if (length < 0 && errno == EAGAIN)
            return;
        bool is_welcome =
            length == sizeof(received.message) && admit(peer, received.message.secret);
        if (is_welcome)
            obey(peer, &received);
        while (received.fd_count > 0)
            close(received.fds[--received.fd_count]);
        if (!is_welcome) {
            drop(peer);
            return;
        }
        if (count == USUAL_MESSAGES)
            most += messages_waiting(peer->fd);
    }
}

/* A process that is turned away writes its own result. */
static bool has_room(bool is_trusted)
{
    return (is_trusted || stranger_count < MOST_STRANGERS) && recorder_has_room(1);
}

bool peers_accept(void)
{
    for (int count = 0; count < PEERS_AT_ONCE; count++) {
        int fd = accept(RECORDER_LISTENER_FD, NULL, NULL);
        if (fd < 0)
            return true;
        struct ucred who;
        bool is_trusted =
            getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &who, &(socklen_t){sizeof(who)}) == 0 &&
            is_our_user_or_root(who.uid);
        struct peer *peer = has_room(is_trusted) ? malloc(sizeof(*peer)) : NULL;
        if (!peer || !recorder_watch(fd, &peer->watched)) {
            close(fd);
            free(peer);
            continue;
        }
        *peer = (struct peer){WATCHED_PEER, peers, &peers, fd, recorder.now_ns, is_trusted, false};
        if (peers)
            peers->link = &peer->next;
        peers = peer;
        peer_count++;
        stranger_count += !is_trusted;
        /* At once, so that a parent's secret is known before its child shows it. */
        peers_read(&peer->watched);
    }
    return false;
}

int64_t peers_tend(void)
{
    int64_t due_ns = INT64_MAX;
    for (struct peer *peer = peers, *next; peer && stranger_count > 0; peer = next) {
        next = peer->next;
        if (!peer->is_trusted && recorder.now_ns >= peer->since_ns + STRANGERS_TIME_NS)
            drop(peer);
        else if (!peer->is_trusted)
            due_ns = MIN(due_ns, peer->since_ns + STRANGERS_TIME_NS);
    }
    return due_ns;
}

bool peers_are_connected(void)
{
    return peer_count > stranger_count;
}

size_t peers_awaiting_refresh(void)
{
    return refresh_count;
}

void peers_answer_refresh(void)
{
    for (struct peer *peer = peers, *next; peer && refresh_count > 0; peer = next) {
        next = peer->next;
        if (peer->awaits_refresh)
            drop(peer);
    }
}
