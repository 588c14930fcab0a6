#include "counters/perf_event.h"

#include <errno.h>
#include <unistd.h>

#include "base/common.h"
#include "base/memory.h"
#include "base/system_call.h"

const struct event_encoding perf_user_faults = {
    .type = PERF_TYPE_SOFTWARE,
    .config = PERF_COUNT_SW_PAGE_FAULTS,
    .exclude_kernel = true,
    .exclude_hv = true,
};

/*
 * The recorder holds our events, which would otherwise go on taking counters from the program that
 * this one becomes. The flag, and its name, came with Linux 5.13.
 */
#define REMOVE_ON_EXEC (UINT64_C(1) << 36)
static bool lacks_remove_on_exec;

int perf_open(const struct event_encoding *encoding, const struct perf_event_attr *settings,
              int leader_fd)
{
    struct perf_event_attr attr = *settings;
    attr.size = sizeof(attr);
    attr.type = encoding->type;
    attr.config = encoding->config;
    attr.config1 |= encoding->config1;
    attr.config2 = encoding->config2;
    attr.exclude_user = encoding->exclude_user;
    attr.exclude_kernel = encoding->exclude_kernel;
    attr.exclude_hv = encoding->exclude_hv;
    attr.exclude_guest = encoding->exclude_guest;
    attr.exclude_host = encoding->exclude_host;
    typedef uint64_t bit_fields __attribute__((may_alias));
    bit_fields *flags =
        (bit_fields *)((char *)&attr + offsetof(struct perf_event_attr, wakeup_events)) - 1;
    if (!LOAD(lacks_remove_on_exec))
        *flags |= REMOVE_ON_EXEC;
    long fd = system_call(SYS_perf_event_open, &attr, 0, -1, leader_fd, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0 && errno == EINVAL && *flags & REMOVE_ON_EXEC) {
        *flags &= ~REMOVE_ON_EXEC;
        fd = system_call(SYS_perf_event_open, &attr, 0, -1, leader_fd, PERF_FLAG_FD_CLOEXEC);
        STORE(lacks_remove_on_exec, fd >= 0);
    }
    return fd < 0 ? -errno : (int)fd;
}

const struct perf_event_mmap_page *perf_map(int fd, size_t pages)
{
    return memory_map(pages * (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd);
}

void perf_unmap(const struct perf_event_mmap_page *page, size_t pages)
{
    memory_unmap(page, pages * (size_t)getpagesize());
}

int perf_control(int fd, unsigned long request, unsigned long argument)
{
    return system_call(SYS_ioctl, fd, request, argument) < 0 ? -errno : 0;
}
