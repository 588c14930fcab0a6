#include "recorder/client/connection.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/random.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/system_call.h"

/* "SECRET OWNER FLAGS NAME" */
#define ENV_TICKET "REGIONSTAT_TICKET"

enum { USES_CPU_TICKS = 1, USES_STAND_IN = 2 };
enum { OPEN_ATTEMPTS = 100, OPEN_PAUSE_NS = 100000 };

/* One word, so that threads can replace it without a lock. */
union held_socket {
    struct {
        int32_t fd;
        uint32_t inode; /* 0 if there is no socket */
    };
    uint64_t word;
};

static struct {
    char name[RECORDER_NAME_SIZE];
    uint64_t secret;
    uid_t owner;
    pid_t starter; /* tells this recorder from a later one of the same name */
    union held_socket socket;
    bool is_congested;
    bool is_dead;
} recorder;

static uint32_t inode_of(int fd)
{
    struct stat status;
    return file_status(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? (uint32_t)status.st_ino : 0;
}

/* Returns 0 or a negative errno. */
static int connect_again(union held_socket lost)
{
    struct ucred peer;
    int fd = recorder_connect(recorder.name, &peer);
    if (fd < 0)
        return fd;
    /* Anyone can take a name. */
    if (peer.uid != recorder.owner || (lost.word && peer.pid != recorder.starter)) {
        file_close(fd);
        return -EACCES;
    }
    bool within_limit;
    union held_socket found = {.inode = inode_of(fd)};
    found.fd = descriptor_move_away(fd, &within_limit);
    if (found.fd < 0)
        return -EMFILE;
    STORE(recorder.starter, peer.pid);
    if (!__sync_bool_compare_and_swap(&recorder.socket.word, lost.word, found.word))
        file_close(found.fd);
    return 0;
}

static void add_directory_hash(struct text *name, const char *run_directory)
{
    text_add_char(name, '/');
    text_add_unsigned(name, hash_add_text(STORE_MAGIC, run_directory));
}

bool connection_follow_ticket(char *const environment[], const char *run_directory,
                              struct ticket *ticket)
{
    char *rest = (char *)environment_get(environment, ENV_TICKET);
    if (!rest)
        return false;
    recorder.secret = strtoull(rest, &rest, 10);
    recorder.owner = (uid_t)strtoul(rest, &rest, 10);
    unsigned long flags = strtoul(rest, &rest, 10);
    char buffer[24];
    struct text ending = TEXT_IN(buffer);
    add_directory_hash(&ending, run_directory);
    const char *slash = strrchr(rest, '/');
    if (!slash || strcmp(slash, text_string(&ending)) != 0)
        return false;
    struct text name = TEXT_IN(recorder.name);
    text_add(&name, rest + 1);
    text_string(&name);
    *ticket = (struct ticket){recorder.owner, flags & USES_CPU_TICKS, flags & USES_STAND_IN};
    return connect_again((union held_socket){.word = 0}) == 0;
}

static bool begin_name(struct text *name, const char *directory)
{
    char buffer[PATH_MAX];
    struct text output = TEXT_IN(buffer);
    text_add_bytes(&output, directory, (size_t)(strrchr(directory, '/') + 1 - directory));
    struct stat status;
    if (file_status_at(text_string(&output), &status, 0) != 0)
        return false;
    recorder_name_begin(name, &status);
    text_add_unsigned(name, (uid_t)system_call(SYS_geteuid));
    return true;
}

/* Connecting before the recorder starts keeps it from ending for lack of processes. */
static int start_recorder(struct arena *arena, const struct recorder_setup *setup)
{
    struct sockaddr_un address;
    socklen_t address_size = recorder_address(&address, recorder.name);
    const int yes = 1;
    int fd = (int)system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return -errno;
    bool listens =
        system_call(SYS_bind, fd, &address, address_size) == 0 &&
        system_call(SYS_setsockopt, fd, SOL_SOCKET, SO_PASSCRED, &yes, sizeof(yes)) == 0 &&
        system_call(SYS_listen, fd, INT_MAX) == 0;
    int error = listens ? connect_again((union held_socket){.word = 0}) : -errno;
    if (!error && !recorder_spawn(arena, setup, fd))
        error = -ECHILD;
    file_close(fd);
    return error;
}

bool connection_open(struct arena *arena, const struct recorder_setup *setup)
{
    const struct result_place *place = setup->place;
    struct text name = TEXT_IN(recorder.name);
    if (!begin_name(&name, place->directory))
        return false;
    add_directory_hash(&name, place->meant_for ? place->meant_for : place->directory);
    text_string(&name);
    recorder.owner = (uid_t)system_call(SYS_geteuid);
    if (!recorder.secret)
        system_call(SYS_getrandom, &recorder.secret, sizeof(recorder.secret), GRND_NONBLOCK);
    /* Another process may have the name and not listen yet, or any more. */
    for (int attempt = 0; attempt < OPEN_ATTEMPTS; attempt++) {
        int error = start_recorder(arena, setup);
        if (error == -EADDRINUSE)
            error = connect_again((union held_socket){.word = 0});
        if (error != -ECONNREFUSED)
            return !error;
        system_call_sleep(OPEN_PAUSE_NS);
    }
    return false;
}

char **connection_pass_on(struct arena *arena, char **environment, const struct ticket *ticket)
{
    const uint64_t numbers[] = {recorder.secret, recorder.owner,
                                (ticket->uses_cpu_ticks ? USES_CPU_TICKS : 0) |
                                    (ticket->uses_stand_in ? USES_STAND_IN : 0)};
    char buffer[2 * RECORDER_NAME_SIZE];
    struct text value = TEXT_IN(buffer);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        text_add_unsigned(&value, numbers[i]);
        text_add_char(&value, ' ');
    }
    text_add(&value, recorder.name);
    return environment_with(arena, environment, ENV_TICKET, text_string(&value));
}

/* Returns -1 if there is none. The program may have given the number to a file of its own. */
static int present_socket(void)
{
    union held_socket held = {.word = LOAD(recorder.socket.word)};
    if (!held.inode)
        return -1;
    if (inode_of(held.fd) == held.inode)
        return held.fd;
    return connect_again(held) == 0 ? (union held_socket){.word = LOAD(recorder.socket.word)}.fd
                                    : -1;
}

/* The parent may end before its child has joined, and only the socket keeps the recorder there. */
void connection_restore(void)
{
    present_socket();
}

/* Forked children share a socket, which fills up while the recorder writes something large. */
void connection_leave_crowd(void)
{
    struct pollfd socket = {.fd = present_socket(), .events = POLLOUT};
    const struct timespec at_once = {0};
    if (socket.fd >= 0 && system_call(SYS_ppoll, &socket, 1, &at_once) == 0 &&
        connect_again((union held_socket){.word = LOAD(recorder.socket.word)}) == 0)
        file_close(socket.fd);
}

bool connection_send(struct message *message, const int fds[], size_t fd_count)
{
    int socket = present_socket();
    if (socket < 0)
        return false;
    message->secret = recorder.secret;
    /* While the recorder is far behind, new threads do not wait for it one after another. */
    bool is_of_thread = message->kind == MESSAGE_COUNTERS || message->kind == MESSAGE_SAMPLES;
    bool may_wait = !is_of_thread || !LOAD(recorder.is_congested);
    int error = recorder_send(socket, message, fds, fd_count, may_wait ? 0 : MSG_DONTWAIT);
    if (error == -EPIPE || error == -ECONNRESET)
        STORE(recorder.is_dead, true);
    if ((error == -EAGAIN) != LOAD(recorder.is_congested))
        STORE(recorder.is_congested, error == -EAGAIN);
    return !error;
}

bool connection_is_alive(void)
{
    struct pollfd socket = {.fd = present_socket()};
    const struct timespec at_once = {0};
    if (socket.fd >= 0 && system_call(SYS_ppoll, &socket, 1, &at_once) > 0)
        STORE(recorder.is_dead, true);
    return socket.fd >= 0 && !LOAD(recorder.is_dead);
}

bool connection_is_congested(void)
{
    return LOAD(recorder.is_congested);
}

bool connection_is_known_dead(void)
{
    return LOAD(recorder.is_dead);
}

bool connection_shares_place(const struct result_place *place)
{
    char buffer[RECORDER_NAME_SIZE];
    struct text name = TEXT_IN(buffer);
    return begin_name(&name, place->directory) &&
           strncmp(recorder.name, name.data, name.length) == 0 && recorder.name[name.length] == '/';
}
