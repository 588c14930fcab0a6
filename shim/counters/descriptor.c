#include "counters/descriptor.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <unistd.h>

#include "base/common.h"
#include "base/file.h"
#include "base/system_call.h"
#include "counters/perf_event.h"

enum {
    SHARE_OF_LIMIT = 8, /* we take at most an eighth of the program's descriptors */
    REMEMBERED_IDS = 1 << 15,
    RAISE_ATTEMPTS = 100,
};

/* What a forked child needs, whose copy of the threads' own state is wiped. */
PLACED_LAST uint64_t descriptor_ids[REMEMBERED_IDS];
static int lowest_fd = INT_MAX;
static int highest_fd;

static rlim_t held_within_limit;
static rlim_t programs_limit;
static unsigned threads_raising;

static uint64_t event_id(int fd)
{
    uint64_t id = 0;
    return perf_control(fd, PERF_EVENT_IOC_ID, (unsigned long)&id) == 0 ? id : 0;
}

static bool exchange_limit(const struct rlimit *wanted, struct rlimit *found)
{
    return system_call(SYS_prlimit64, 0, RLIMIT_NOFILE, wanted, found) == 0;
}

static int duplicate_from(int fd, rlim_t lowest)
{
    return (int)system_call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, (int)MIN(lowest, INT_MAX));
}

/* Above select()'s range if the limit allows, but no higher: fork() copies the whole table. */
static int duplicate_within_limit(int fd, rlim_t limit)
{
    rlim_t share = limit / SHARE_OF_LIMIT;
    int copy = -1;
    if (__atomic_add_fetch(&held_within_limit, 1, __ATOMIC_RELAXED) <= share)
        copy = duplicate_from(fd, MIN(limit - share, FD_SETSIZE));
    if (copy < 0)
        __atomic_sub_fetch(&held_within_limit, 1, __ATOMIC_RELAXED);
    return copy;
}

/*
 * Numbers past the soft limit cost the program nothing. The limit is up for one call, and whichever
 * thread found it down puts it back, which may make another try again.
 */
static int duplicate_past_limit(int fd, rlim_t hard_limit)
{
    const struct rlimit raised = {hard_limit, hard_limit};
    struct rlimit found = raised;
    int copy = -1;
    __atomic_add_fetch(&threads_raising, 1, __ATOMIC_SEQ_CST);
    for (int attempt = 0; attempt < RAISE_ATTEMPTS && copy < 0 && found.rlim_cur == hard_limit &&
                          exchange_limit(&raised, &found);
         attempt++)
        copy = duplicate_from(fd, LOAD(programs_limit));
    struct rlimit meanwhile;
    if (found.rlim_cur != hard_limit && exchange_limit(&found, &meanwhile) &&
        meanwhile.rlim_cur != hard_limit)
        exchange_limit(&meanwhile, NULL); /* the program's own change stands */
    __atomic_sub_fetch(&threads_raising, 1, __ATOMIC_SEQ_CST);
    return copy;
}

int descriptor_move_away(int fd, bool *within_limit)
{
    struct rlimit limit = {0};
    bool may_be_ours = LOAD_ACQUIRE(threads_raising);
    if (exchange_limit(NULL, &limit) &&
        (limit.rlim_cur < limit.rlim_max || !(may_be_ours || LOAD_ACQUIRE(threads_raising))))
        STORE(programs_limit, limit.rlim_cur);
    int copy = duplicate_within_limit(fd, LOAD(programs_limit));
    *within_limit = copy >= 0;
    if (copy < 0 && LOAD(programs_limit) < limit.rlim_max)
        copy = duplicate_past_limit(fd, limit.rlim_max);
    /* Once there are threads, growing the table takes milliseconds, with the limit up meanwhile. */
    static bool has_grown_table;
    if (!__atomic_test_and_set(&has_grown_table, __ATOMIC_RELAXED) &&
        limit.rlim_cur <= FD_SETSIZE && limit.rlim_cur < limit.rlim_max)
        file_close(duplicate_past_limit(fd, limit.rlim_max));
    file_close(fd);
    return copy;
}

static void remember(const struct descriptor *descriptor)
{
    STORE(descriptor_ids[descriptor->fd % REMEMBERED_IDS], descriptor->id);
    for (int seen = LOAD(lowest_fd); descriptor->fd < seen;)
        seen = __sync_val_compare_and_swap(&lowest_fd, seen, descriptor->fd);
    for (int seen = LOAD(highest_fd); descriptor->fd > seen;)
        seen = __sync_val_compare_and_swap(&highest_fd, seen, descriptor->fd);
}

bool descriptor_adopt(struct descriptor *descriptor, int fd)
{
    uint64_t id = event_id(fd);
    if (!id) /* the program has closed it already */
        return false;
    bool within_limit;
    int copy = descriptor_move_away(fd, &within_limit);
    descriptor->within_limit = within_limit;
    if (copy < 0)
        return false;
    STORE(descriptor->fd, copy);
    STORE(descriptor->id, id);
    remember(descriptor);
    return true;
}

bool descriptor_is_ours(const struct descriptor *descriptor)
{
    uint64_t id = LOAD(descriptor->id);
    return id && event_id(LOAD(descriptor->fd)) == id;
}

void descriptor_close(struct descriptor *descriptor)
{
    if (descriptor_is_ours(descriptor)) {
        STORE(descriptor_ids[descriptor->fd % REMEMBERED_IDS], 0);
        file_close(descriptor->fd);
    }
    if (descriptor->id && descriptor->within_limit)
        __atomic_sub_fetch(&held_within_limit, 1, __ATOMIC_RELAXED);
    STORE(descriptor->id, 0);
}

static bool close_if_remembered(int fd)
{
    struct descriptor descriptor = {.id = LOAD(descriptor_ids[fd % REMEMBERED_IDS]), .fd = fd};
    return descriptor_is_ours(&descriptor) && file_close(fd) == 0;
}

bool descriptors_sacrifice_one(void)
{
    for (int fd = LOAD(lowest_fd); fd <= LOAD(highest_fd); fd++) {
        if (close_if_remembered(fd))
            return true;
    }
    return false;
}

void descriptors_close_inherited(void)
{
    for (int fd = lowest_fd; fd <= highest_fd; fd++)
        close_if_remembered(fd);
    held_within_limit = 0;
    struct rlimit limit;
    if (threads_raising && exchange_limit(NULL, &limit))
        exchange_limit(&(struct rlimit){programs_limit, limit.rlim_max}, NULL);
    threads_raising = 0;
}
