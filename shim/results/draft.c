#include "results/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/system_call.h"
#include "counters/descriptor.h"

void draft_name(struct draft *draft, const char *directory, const char *stem, uint32_t number,
                const char *extension)
{
    for (int is_hidden = 0; is_hidden <= 1; is_hidden++) {
        struct text path = text_in(is_hidden ? draft->hidden_path : draft->path, PATH_MAX);
        TEXT_ADD(&path, directory, is_hidden ? "/." : "/", stem, number > 1 ? "." : "");
        if (number > 1)
            text_add_unsigned(&path, number);
        text_add(&path, extension);
        text_string(&path);
    }
}

const char *draft_rename(struct draft *draft, const char *extension)
{
    memcpy(strchr(draft->path, '\0') - strlen(extension), extension, strlen(extension) + 1);
    return draft->path;
}

static int open_unnamed(struct draft *draft)
{
    char *slash = strrchr(draft->path, '/');
    *slash = '\0';
    int fd = file_open(draft->path, O_RDWR | O_TMPFILE);
    *slash = '/';
    return fd;
}

int draft_open(struct draft *draft, enum draft_kind kind)
{
    int fd = kind == DRAFT_UNNAMED ? open_unnamed(draft) : -1;
    draft->is_unnamed = fd >= 0;
    if (kind != DRAFT_EXCLUSIVE)
        file_remove(draft->hidden_path); /* of a writer that was killed */
    /* Network file systems have no unnamed files. */
    while (fd < 0 && (fd = file_open(draft->hidden_path, O_RDWR | O_CREAT | O_EXCL)) == -EMFILE &&
           descriptors_sacrifice_one())
        continue;
    draft->out = text_to_file(draft->buffer, sizeof(draft->buffer), fd);
    return fd < 0 ? fd : 0;
}

void draft_discard(struct draft *draft)
{
    file_close(draft->out.fd);
    file_remove(draft->hidden_path);
}

static int give_hidden_name(const struct draft *draft)
{
    char buffer[32];
    struct text link = TEXT_IN(buffer);
    text_add(&link, "/proc/self/fd/");
    text_add_unsigned(&link, (uint64_t)draft->out.fd);
    return system_call(SYS_linkat, AT_FDCWD, text_string(&link), AT_FDCWD, draft->hidden_path,
                       AT_SYMLINK_FOLLOW) == 0
               ? 0
               : -errno;
}

static int put_in_place(const struct draft *draft, enum draft_placing placing)
{
    /* ext4 starts writing to disk at a rename over a file, and not at an exchange. */
    if (placing == PLACE_QUICKLY && system_call(SYS_renameat2, AT_FDCWD, draft->hidden_path,
                                                AT_FDCWD, draft->path, RENAME_EXCHANGE) == 0) {
        file_remove(draft->hidden_path);
        return 0;
    }
    return system_call(SYS_renameat, AT_FDCWD, draft->hidden_path, AT_FDCWD, draft->path) == 0
               ? 0
               : -errno;
}

int draft_finish(struct draft *draft, enum draft_placing placing, int *kept_fd)
{
    int error = -text_flush(&draft->out);
    if (!error && draft->is_unnamed)
        error = give_hidden_name(draft);
    int fd = draft->out.fd;
    if (!error && kept_fd && (fd = (int)system_call(SYS_fcntl, fd, F_DUPFD_CLOEXEC)) < 0)
        error = -errno;
    int close_error = file_close(draft->out.fd); /* NFS reports a full disk only here */
    if (!error)
        error = close_error ? close_error : put_in_place(draft, placing);
    if (error)
        file_remove(draft->hidden_path);
    if (fd != draft->out.fd && error)
        file_close(fd);
    else if (kept_fd && !error)
        *kept_fd = fd;
    return error;
}
