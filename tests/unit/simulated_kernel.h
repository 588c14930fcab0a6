/*
 * A PMU for what no machine here has: x86 rdpmc, hybrid cores and top-down metrics. It replaces
 * syscall(), through which the counters do everything, and answers rdpmc from its fault.
 */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"

enum { P_CORE = PERF_TYPE_RAW, E_CORE = 10, SLOTS = 0x400, FIRST_METRIC = 0x8000, WIDTH = 48 };

struct simulated_event {
    struct perf_event_attr attr;
    struct simulated_event *leader;
    struct perf_event_mmap_page *page;
    ino_t inode;
    bool closed, enabled, active, failed;
    uint64_t count, enabled_ns, running_ns;
    uint64_t raw; /* the hardware counter */
};

static struct {
    struct simulated_event events[1024];
    size_t count;
    uint32_t core;        /* the PMU of the core that the thread is on */
    size_t counters;      /* on each core */
    size_t held;          /* by a watchdog */
    size_t rotation;      /* the event from which groups get counters */
    bool slow_reads;      /* read() costs more than a trapped rdpmc */
    bool switch_in_rdpmc; /* once */
    uint64_t reads, rdpmcs;
} pmu = {.core = P_CORE, .counters = 4};

#define EACH_EVENT                                                                            \
    for (struct simulated_event *event = pmu.events; event < pmu.events + pmu.count; event++) \
        if (!event->closed)

static bool takes_counter(const struct perf_event_attr *attr)
{
    return attr->config != SLOTS && attr->config < FIRST_METRIC;
}

static size_t counters_needed(const struct simulated_event *leader)
{
    size_t needed = 0;
    EACH_EVENT needed += event->leader == leader && takes_counter(&event->attr);
    return needed;
}

/* As at a context switch: each counter restarts just short of its wrap. */
static void reschedule(void)
{
    size_t left = pmu.counters - pmu.held;
    for (size_t i = 0; i < pmu.count; i++) {
        struct simulated_event *leader = &pmu.events[(i + pmu.rotation) % pmu.count];
        bool wants = !leader->closed && leader->leader == leader && leader->enabled &&
                     leader->attr.type == pmu.core;
        leader->active = wants && counters_needed(leader) <= left;
        leader->failed = wants && leader->attr.pinned && !leader->active;
        left -= leader->active ? counters_needed(leader) : 0;
    }
    static uint64_t short_of_wrap = 1000000;
    short_of_wrap += 12345;
    EACH_EVENT
    {
        event->raw = -short_of_wrap & ((UINT64_C(1) << WIDTH) - 1);
        event->page->lock += 2;
        event->page->index = event->leader->active ? (uint32_t)(event - pmu.events) + 1 : 0;
        event->page->offset = (int64_t)(event->count + (event->page->index ? short_of_wrap : 0));
    }
}

/* Each event counts the low byte of its config every nanosecond. */
static void simulate_work(uint64_t ns)
{
    EACH_EVENT
    {
        event->enabled_ns += event->leader->enabled ? ns : 0;
        if (event->leader->active) {
            event->running_ns += ns;
            event->count += ns * (event->attr.config & 0xff);
            event->raw =
                (event->raw + ns * (event->attr.config & 0xff)) & ((UINT64_C(1) << WIDTH) - 1);
        }
    }
}

static struct simulated_event *event_at(long fd)
{
    struct stat status;
    if (fstat((int)fd, &status) == 0) {
        EACH_EVENT
        {
            if (event->inode == status.st_ino)
                return event;
        }
    }
    return NULL;
}

static long refuse(int error)
{
    errno = error;
    return -1;
}

static long simulate_open(const struct perf_event_attr *attr, int leader_fd)
{
    struct simulated_event *leader = event_at(leader_fd);
    if (attr->type != P_CORE && attr->type != E_CORE)
        return refuse(ENOENT);
    if (attr->config >= FIRST_METRIC && (!leader || leader->attr.config != SLOTS))
        return refuse(EINVAL);
    /* Groups are checked against an empty PMU. */
    if (leader && (leader->attr.type != attr->type ||
                   counters_needed(leader) + takes_counter(attr) > pmu.counters))
        return refuse(EINVAL);

    int fd = memfd_create("event", 0);
    struct stat status;
    CHECK(ftruncate(fd, getpagesize()) == 0 && fstat(fd, &status) == 0 && pmu.count < 1024);
    struct simulated_event *event = &pmu.events[pmu.count++];
    *event = (struct simulated_event){
        .attr = *attr,
        .leader = leader ? leader : event,
        .page = mmap(NULL, (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
        .inode = status.st_ino,
        .enabled = !attr->disabled,
    };
    event->page->cap_user_rdpmc = 1;
    event->page->pmc_width = WIDTH;
    reschedule();
    return fd;
}

static long simulate_read(const struct simulated_event *leader, uint64_t words[])
{
    pmu.reads++;
    if (pmu.slow_reads)
        usleep(2000);
    if (leader->failed)
        return 0;
    size_t length = 3;
    words[0] = leader->count;
    words[1] = leader->enabled_ns;
    words[2] = leader->running_ns;
    if (leader->attr.read_format & PERF_FORMAT_GROUP) {
        EACH_EVENT
        {
            if (event->leader == leader)
                words[length++] = event->count;
        }
        words[0] = length - 3;
    }
    return (long)(length * sizeof(uint64_t));
}

static long simulate_ioctl(struct simulated_event *event, unsigned long request, uint64_t *id)
{
    if (request == PERF_EVENT_IOC_ID) {
        *id = (uint64_t)(event - pmu.events) + 1;
    } else {
        event->enabled = request == PERF_EVENT_IOC_ENABLE;
        reschedule();
    }
    return 0;
}

/* Trial groups are pinned, and go with their leader. The others last until the test ends. */
static void simulate_close(const struct simulated_event *closed)
{
    EACH_EVENT event->closed = event->leader == closed && closed->attr.pinned;
    reschedule();
}

__attribute__((no_sanitize("address"))) long syscall(long number, ...)
{
    long argument[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < 6; i++)
        argument[i] = va_arg(list, long);
    va_end(list);

    const struct perf_event_attr *attr = (const struct perf_event_attr *)argument[0];
    if (number == SYS_perf_event_open && attr->type != PERF_TYPE_SOFTWARE)
        return simulate_open(attr, (int)argument[3]);
    bool takes_fd = number == SYS_read || number == SYS_ioctl || number == SYS_close;
    struct simulated_event *event = takes_fd ? event_at(argument[0]) : NULL;
    if (event && number == SYS_read)
        return simulate_read(event, (uint64_t *)argument[1]);
    if (event && number == SYS_ioctl)
        return simulate_ioctl(event, (unsigned long)argument[1], (uint64_t *)argument[2]);
    if (event)
        simulate_close(event);
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return real(number, argument[0], argument[1], argument[2], argument[3], argument[4],
                argument[5]);
}

#if defined(__x86_64__)
static void answer_rdpmc(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (memcmp((void *)registers[REG_RIP], "\x0f\x33", 2) != 0)
        abort();
    if (pmu.switch_in_rdpmc)
        reschedule();
    pmu.switch_in_rdpmc = false;
    pmu.rdpmcs++;
    uint64_t raw = pmu.events[(uint32_t)registers[REG_RCX]].raw;
    registers[REG_RAX] = (greg_t)(raw & UINT32_MAX);
    registers[REG_RDX] = (greg_t)(raw >> 32);
    registers[REG_RIP] += 2;
}

/* Returns false where rdpmc does not fault, and so cannot be simulated. */
static bool simulate_rdpmc(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer_rdpmc, .sa_flags = SA_SIGINFO},
              NULL);
    __builtin_ia32_rdpmc(0);
    return __atomic_load_n(&pmu.rdpmcs, __ATOMIC_SEQ_CST) == 1;
}
#else
static bool simulate_rdpmc(void)
{
    return false;
}
#endif
