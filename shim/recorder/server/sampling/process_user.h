/*
 * A recorder that is root serves processes that have become another user. A file that such a
 * process names is opened with that user's rights.
 */
#pragma once

#include <sys/types.h>

/* Zeroed, it stands for the recorder's own rights. */
struct process_user {
    uid_t uid;
    gid_t gid;
};

/* Keeps what it held if the process is gone. */
void process_user_update(struct process_user *user, pid_t proc_pid);
/* Files are opened as `user` between these two, which do not nest. */
void process_user_enter(struct process_user user);
void process_user_leave(struct process_user user);
