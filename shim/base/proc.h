/* Files under /proc that describe a process or a thread. Async-signal-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/text.h"

enum { PROC_SELF = -1, PROC_PATH_SIZE = 64 };

/* With a `tid` of 0, the file is the process's. */
const char *proc_path(struct text *path, pid_t pid, pid_t tid, const char *name);

/* These read as file_read_small() does. */
ssize_t proc_read(pid_t pid, const char *name, char *buffer, size_t size);
ssize_t proc_read_thread(pid_t pid, pid_t tid, const char *name, char *buffer, size_t size);

/* The start of a field of a `stat` file, numbered from 3 as in proc(5); NULL if there is none. */
const char *proc_stat_field(const char *stat, int number);
/* The same as a number, or 0. */
int64_t proc_stat_number(const char *stat, int number);
