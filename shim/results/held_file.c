#include "results/held_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "counters/descriptor.h"

bool held_file_open(struct held_file *file, const char *path)
{
    int fd = file_open(path, O_WRONLY);
    bool within_limit;
    struct stat status;
    file->fd = fd < 0 ? fd : descriptor_move_away(fd, &within_limit);
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return false;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return true;
}

int held_file_rewind(const struct held_file *file)
{
    struct stat status;
    bool is_ours = fstat(file->fd, &status) == 0 && status.st_dev == file->device &&
                   status.st_ino == file->inode;
    return is_ours && lseek(file->fd, 0, SEEK_SET) == 0 ? file->fd : -EBADF;
}

int held_file_finish(struct text *out)
{
    struct stat status;
    if (text_flush(out) != 0)
        return -out->error;
    /* Only where needed, as a filter is less likely to allow it than the rest. */
    off_t end = lseek(out->fd, 0, SEEK_CUR);
    if (fstat(out->fd, &status) != 0 || (status.st_size > end && ftruncate(out->fd, end) != 0))
        return -errno;
    return 0;
}
