/*
 * The recorder: one process for a run on a host, which holds the stores and the perf descriptors of
 * the run's processes and writes their results. It has one thread, and may use all of libc.
 */
#pragma once

#include "counters/usage.h"
#include "results/host_entry.h"

/* What an event of the main loop is about: the first member of a struct. */
enum watched { WATCHED_LISTENER, WATCHED_PEER, WATCHED_MEMBER, WATCHED_RING };

struct recorder {
    struct result_place place;
    struct result_info fallback; /* for a process whose store says nothing */
    int epoll;
    pid_t proc_pid;   /* ours as /proc shows it, which may be an outer namespace's; or 0 */
    int64_t start_ns; /* these two on the monotonic clock */
    int64_t now_ns;
    size_t held_fds; /* of threads' counters */
    size_t watched_fds;
    size_t fd_limit;
    bool has_address_limit; /* `ulimit -v`, meant for one process, has to do for all their stores */
    struct arena lasting;
    /* Not static, as every measured process would map it. */
    struct {
        char usage[USAGE_BUFFER_SIZE];
        struct draft drafts[HOST_PARTS];
    } * scratch;
};

extern struct recorder recorder __attribute__((visibility("hidden")));

/* Whether it may keep this many more descriptors, and still take a message and write a result. */
bool recorder_has_room(size_t fds);
/* Whether it may map another store or ring, and still write a result. */
bool recorder_has_memory(void);
/* Whether what it learns now may have happened while it was stopped, or busy for long. */
bool recorder_is_behind(void);
bool recorder_watch(int fd, enum watched *watched);
/* And closes it. The sender may have a copy, with which it would stay watched. */
void recorder_unwatch(int fd);

/* The library's entry point. */
_Noreturn void recorder_main(void);
