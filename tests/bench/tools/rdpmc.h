/* The floor on x86-64 hardware: cycles, instructions and the clock, read bare at each end. */
#include <sys/mman.h>

#define TOOL_START_THREAD() map_counters()
#define TOOL_BEGIN(name) ((void)(name), read_counters())
#define TOOL_END(name) TOOL_BEGIN(name)

static _Thread_local const volatile struct perf_event_mmap_page *pages[2];

static void map_counters(void)
{
    static const uint64_t events[] = {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS};
    for (int i = 0; i < 2; i++) {
        int fd = open_counter(PERF_TYPE_HARDWARE, events[i], -1);
        pages[i] = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
        if (pages[i] == MAP_FAILED || !pages[i]->cap_user_rdpmc)
            errx(1, "counters cannot be read from user space");
    }
}

static inline void read_counters(void)
{
    for (int i = 0; i < 2; i++) {
        uint32_t index = pages[i]->index;
        if (index == 0)
            errx(1, "a counter is not running");
#ifdef __x86_64__
        __asm__ volatile("rdpmc" ::"c"(index - 1) : "rax", "rdx");
#else
        errx(1, "rdpmc is x86-64's");
#endif
    }
    read_cpu_clock();
}
