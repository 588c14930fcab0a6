#include "counters/perf_event.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"

const struct event_encoding perf_user_faults = {
    .type = PERF_TYPE_SOFTWARE,
    .config = PERF_COUNT_SW_PAGE_FAULTS,
    .exclude_kernel = true,
    .exclude_hv = true,
};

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
    long fd = syscall(SYS_perf_event_open, &attr, 0, -1, leader_fd, PERF_FLAG_FD_CLOEXEC);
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
    return syscall(SYS_ioctl, fd, request, argument) < 0 ? -errno : 0;
}
