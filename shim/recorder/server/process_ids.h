/* How the recorder names a process to the kernel, and what that tells it of the process's end. */
#pragma once

#include "store/records.h"

struct process_ids {
    pid_t pid;      /* in our namespace; 0 if it has none there */
    pid_t proc_pid; /* as our /proc shows it, or 0 */
    int pidfd;      /* -1 before Linux 5.3 */
};

/* `pidfd` is the process's own, or -1. */
struct process_ids process_ids_find(pid_t pid, int pidfd);
bool process_has_died(const struct process_ids *ids);
/* ENDING_NONE if it is not told: a kernel before 6.15 forgets once the parent has waited. */
struct ending process_ending(const struct process_ids *ids);
