#include "recorder/protocol.h"

#include <errno.h>
#include <sys/time.h>

#include "base/file.h"
#include "base/system_call.h"

/* A full queue holds a sender up for no longer. */
enum { SEND_PATIENCE_US = 20000 };

void recorder_name_begin(struct text *name, const struct stat *output_directory)
{
    text_add(name, "regionstat/");
    text_add_unsigned(name, output_directory->st_dev);
    text_add_char(name, '.');
    text_add_unsigned(name, output_directory->st_ino);
    text_add_char(name, '/');
}

socklen_t recorder_address(struct sockaddr_un *address, const char *name)
{
    size_t length = strnlen(name, RECORDER_NAME_SIZE);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

int recorder_connect(const char *name, struct ucred *peer)
{
    struct sockaddr_un address;
    socklen_t address_size = recorder_address(&address, name);
    socklen_t peer_size = sizeof(*peer);
    const struct timeval patience = {.tv_usec = SEND_PATIENCE_US};
    int fd = (int)system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
    if (fd < 0)
        return -errno;
    if (system_call(SYS_setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) ==
            0 &&
        system_call(SYS_connect, fd, &address, address_size) == 0 &&
        system_call(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, peer, &peer_size) == 0)
        return fd;
    int error = -errno;
    file_close(fd);
    return error;
}

int recorder_send(int socket, const struct message *message, const int fds[], size_t fd_count,
                  int flags)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(MESSAGE_MOST_FDS * sizeof(int))];
    } control = {.bytes = {0}};
    struct iovec body = {(void *)message, sizeof(*message)};
    struct msghdr whole = {.msg_iov = &body, .msg_iovlen = 1};
    if (fd_count > 0) {
        control.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), fds, fd_count * sizeof(int));
        whole.msg_control = &control;
        whole.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
    }
    long sent;
    do
        sent = system_call(SYS_sendmsg, socket, &whole, flags | MSG_NOSIGNAL);
    while (sent < 0 && errno == EINTR);
    return sent < 0 ? -errno : 0;
}
