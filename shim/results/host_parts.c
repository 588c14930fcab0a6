#include "results/host_parts.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/system_call.h"
#include "results/run.h"

enum { LOCK_ATTEMPTS = 50, LOCK_PAUSE_NS = 2000000 };

void host_parts_init(struct host_parts *parts, const char *host, unsigned sides)
{
    *parts = (struct host_parts){.sides = sides};
    memset(parts->fds, -1, sizeof(parts->fds));
    struct text stem = TEXT_IN(parts->stem);
    run_add_file_name(&stem, host);
    text_string(&stem);
}

int host_parts_name(const struct host_parts *parts, const struct result_writing *writing,
                    size_t part, struct draft *draft)
{
    const char *directory = writing->place->directory;
    if (host_part_is_side(part))
        return side_name_draft(draft, part - HOST_FIRST_SIDE, directory, parts->stem,
                               parts->number);
    draft_name(draft, directory, parts->stem, parts->number, part == HOST_CSV ? ".csv" : ".ini");
    return 0;
}

void host_parts_close(struct host_parts *parts)
{
    for (size_t part = 0; part < HOST_PARTS; part++) {
        if (parts->fds[part] >= 0)
            file_close(parts->fds[part]);
        parts->fds[part] = -1;
    }
}

void host_parts_remove(const struct host_parts *parts, const struct result_writing *writing)
{
    EACH_PART (parts, part) {
        host_parts_name(parts, writing, part, writing->draft);
        file_remove(writing->draft->path);
    }
}

int host_parts_open(struct host_parts *parts, const struct result_writing *writing, int flags)
{
    /* The .ini claims the name, and the side files follow the CSV. */
    for (size_t i = 0; i < HOST_PARTS; i++) {
        size_t part = (HOST_INI + i) % HOST_PARTS;
        if (!host_parts_have(parts, part))
            continue;
        bool is_new_side = host_part_is_side(part) && flags & O_CREAT;
        host_parts_name(parts, writing, part, writing->draft);
        if (is_new_side)
            file_remove(writing->draft->path); /* of a result that was removed */
        int fd = parts->fds[part] = file_open(writing->draft->path, O_RDWR | O_NOFOLLOW | flags);
        if (fd < 0) {
            if (is_new_side)
                host_parts_remove(parts, writing);
            host_parts_close(parts);
            return fd;
        }
    }
    return 0;
}

int host_part_lock(int fd)
{
    return system_call(SYS_flock, fd, LOCK_EX | LOCK_NB) == 0 ? 0 : -errno;
}

/* A file that was replaced after it was opened has no link. */
static bool measure_own_files(struct host_parts *parts)
{
    EACH_PART (parts, part) {
        struct stat status;
        if (file_status(parts->fds[part], &status) != 0 || !S_ISREG(status.st_mode) ||
            status.st_nlink != 1 || status.st_uid != (uid_t)system_call(SYS_geteuid))
            return false;
        parts->sizes[part] = (uint64_t)status.st_size;
    }
    return true;
}

bool host_parts_take(struct host_parts *parts, const struct result_writing *writing)
{
    for (int attempt = 0;
         attempt < LOCK_ATTEMPTS && host_parts_open(parts, writing, O_NONBLOCK) == 0; attempt++) {
        bool is_locked = host_part_lock(parts->fds[HOST_INI]) == 0;
        if (is_locked && measure_own_files(parts))
            return true;
        host_parts_close(parts);
        if (is_locked)
            break;
        system_call_sleep(LOCK_PAUSE_NS);
    }
    return false;
}

void host_part_copy(int from, struct span span, struct text *out)
{
    while (span.start < span.end && text_flush(out) == 0) {
        long got = system_call(SYS_pread64, from, out->data,
                               MIN(out->capacity, span.end - span.start), span.start);
        if (got <= 0)
            out->error = got < 0 ? errno : EIO;
        out->length = (size_t)MAX(got, 0);
        span.start += out->length;
    }
}
