/* Files, through system_call(). Failures are negative errno values. */
#pragma once

#include <stddef.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/arena.h"

int file_open(const char *path, int flags);
int file_close(int fd);
void file_close_from(int lowest);
int file_status(int fd, struct stat *status);
int file_status_at(const char *path, struct stat *status, int flags);
/* `mode` is access()'s. */
int file_access(const char *path, int mode);
int file_remove(const char *path);
int file_write_all(int fd, const char *bytes, size_t length);

/* Reads at most size - 1 bytes, drops trailing white space, adds a NUL and returns the length. */
ssize_t file_read_small(const char *path, char *buffer, size_t size);
/* Reads a file or a pipe whole, adds a NUL and returns the length; -EFBIG past `limit` bytes. */
ssize_t file_read_all(struct arena *arena, const char *path, size_t limit, char **contents);
/* Gives a directory's entries, unsorted and without "." and "..", and returns their number. */
ssize_t file_list_directory(struct arena *arena, const char *path, const char ***names);
