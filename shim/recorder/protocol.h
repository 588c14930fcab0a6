/*
 * What processes say to their recorder, over a SOCK_SEQPACKET socket with an abstract name. The
 * kernel adds the sender's pid to each message, so forked children can share one connection.
 */
#pragma once

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "store/records.h"

/* The recorder's environment. Its arguments name nothing of the program's, which pkill could match.
 */
#define RECORDER_DIRECTORY "DIRECTORY"
#define RECORDER_STAND_IN "STAND_IN"
#define RECORDER_MEANT_FOR "MEANT_FOR"
#define RECORDER_RUN "RUN"
#define RECORDER_LINGERS "LINGERS"
#define RECORDER_TITLE "regionstat-rec"
enum { RECORDER_LISTENER_FD = 3 };

enum message_kind {
    MESSAGE_JOIN,     /* with the store, and a pidfd if there is one */
    MESSAGE_COUNTERS, /* with a group's descriptors, the leader's first */
    MESSAGE_SAMPLES,  /* with the descriptors of a thread's ring */
    MESSAGE_RESUME,   /* the process goes on after all */
    /* These are answered in the store. */
    MESSAGE_FINISH,        /* gives the errors in writing to the directory and to its stand-in */
    MESSAGE_SET_MARK,      /* gives whether any process of the run had set it */
    MESSAGE_TEST_MARK,     /* likewise */
    MESSAGE_COUNT_SOCKETS, /* gives the error in opening the description's socket events */
    /* From the command. It is answered by closing the connection, once the results are current. */
    MESSAGE_REFRESH,
};

struct message {
    uint32_t kind;
    uint32_t request;
    uint64_t secret;   /* by which a descendant that has become another user is known */
    uint64_t store_id; /* tells a process from the program that it execs */
    uint64_t mark;
    const struct thread_record *thread;
    uint64_t serial;
    uint64_t group;
};

enum { MESSAGE_MOST_FDS = MAX_GROUP_SIZE };

/* A name is "regionstat/DEVICE.INODE/USER/HASH", of the output directory and the run's path in it.
 */
enum { RECORDER_NAME_SIZE = sizeof(((struct sockaddr_un *)0)->sun_path) - 1 };

/* Adds the name up to and with the slash after the inode. */
void recorder_name_begin(struct text *name, const struct stat *output_directory);
/* Returns the length to give the kernel. */
socklen_t recorder_address(struct sockaddr_un *address, const char *name);
/* Returns a negative errno on failure. `peer` gets who began to listen. */
int recorder_connect(const char *name, struct ucred *peer);
/* Returns 0 or a negative errno. */
int recorder_send(int socket, const struct message *message, const int fds[], size_t fd_count,
                  int flags);
