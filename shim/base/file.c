#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/system_call.h"

enum { FIRST_READ = 4096, LISTING_BUFFER = 4096 };

int file_open(const char *path, int flags)
{
    long fd = system_call(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, 0666);
    return fd < 0 ? -errno : (int)fd;
}

int file_close(int fd)
{
    return system_call(SYS_close, fd) < 0 ? -errno : 0;
}

void file_close_from(int lowest)
{
    struct rlimit limit = {0};
    /* It came with Linux 5.9. */
    if (system_call(SYS_close_range, lowest, UINT32_MAX) != 0)
        system_call(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    for (rlim_t fd = (rlim_t)lowest; fd < limit.rlim_cur; fd++)
        file_close((int)fd);
}

int file_status(int fd, struct stat *status)
{
    return system_call(SYS_fstat, fd, status) < 0 ? -errno : 0;
}

int file_status_at(const char *path, struct stat *status, int flags)
{
    return system_call(SYS_newfstatat, AT_FDCWD, path, status, flags) < 0 ? -errno : 0;
}

int file_access(const char *path, int mode)
{
    return system_call(SYS_faccessat, AT_FDCWD, path, mode) < 0 ? -errno : 0;
}

int file_remove(const char *path)
{
    return system_call(SYS_unlinkat, AT_FDCWD, path) < 0 ? -errno : 0;
}

int file_write_all(int fd, const char *bytes, size_t length)
{
    while (length > 0) {
        long written = system_call(SYS_write, fd, bytes, length);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return written < 0 ? -errno : -EIO;
        bytes += written;
        length -= (size_t)written;
    }
    return 0;
}

/* Returns less than `size` only at the end of the file. */
static ssize_t read_fully(int fd, char *buffer, size_t size)
{
    size_t length = 0;
    while (length < size) {
        long got = system_call(SYS_read, fd, buffer + length, size - length);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -errno;
        if (got > 0)
            length += (size_t)got;
    }
    return (ssize_t)length;
}

ssize_t file_read_small(const char *path, char *buffer, size_t size)
{
    buffer[0] = '\0';
    int fd = file_open(path, O_RDONLY);
    if (fd < 0)
        return fd;
    ssize_t length = read_fully(fd, buffer, size - 1);
    file_close(fd);
    while (length > 0 && (buffer[length - 1] == '\n' || buffer[length - 1] == ' '))
        length--;
    buffer[length > 0 ? length : 0] = '\0';
    return length;
}

static ssize_t read_growing(struct arena *arena, int fd, size_t limit, char **contents)
{
    size_t length = 0;
    for (size_t capacity = FIRST_READ;; capacity *= 2) {
        char *larger = arena_try_alloc(arena, capacity);
        if (!larger)
            return -ENOMEM;
        *contents = length ? memcpy(larger, *contents, length) : larger;
        ssize_t got = read_fully(fd, *contents + length, capacity - length);
        if (got < 0)
            return got;
        length += (size_t)got;
        if (length > limit)
            return -EFBIG;
        if (length < capacity)
            return (ssize_t)length;
    }
}

ssize_t file_read_all(struct arena *arena, const char *path, size_t limit, char **contents)
{
    int fd = file_open(path, O_RDONLY);
    if (fd < 0)
        return fd;
    ssize_t length = read_growing(arena, fd, limit, contents);
    file_close(fd);
    return length;
}

ssize_t file_list_directory(struct arena *arena, const char *path, const char ***names)
{
    char *buffer = arena_alloc(arena, LISTING_BUFFER);
    int fd = file_open(path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return fd;
    size_t count = 0;
    long length;
    *names = NULL;
    while ((length = system_call(SYS_getdents64, fd, buffer, LISTING_BUFFER)) > 0) {
        for (long offset = 0; offset < length;) {
            const struct dirent64 *entry = (const struct dirent64 *)(buffer + offset);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                *ARENA_PUSH(arena, *names, count) = arena_strdup(arena, entry->d_name);
            offset += entry->d_reclen;
        }
    }
    ssize_t result = length < 0 ? -errno : (ssize_t)count;
    file_close(fd);
    return result;
}
