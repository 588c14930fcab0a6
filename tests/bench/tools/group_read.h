/* Plain counting: one perf group a thread, and one read(2) at each end of a region. */
#include <stdlib.h>

#define TOOL_START_THREAD() open_group()
#define TOOL_STOP_THREAD() close_group()
#define TOOL_BEGIN(name) ((void)(name), read_group())
#define TOOL_END(name) TOOL_BEGIN(name)

static _Thread_local int group[3];
static _Thread_local int group_size;

static void add_to_group(uint32_t type, uint64_t config)
{
    group[group_size] = open_counter(type, config, group_size ? group[0] : -1);
    if (group[group_size++] < 0)
        err(1, "perf_event_open");
}

static void open_group(void)
{
    if (getenv("BENCH_HARDWARE")) {
        add_to_group(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
        add_to_group(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
        return;
    }
    add_to_group(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
    add_to_group(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
    add_to_group(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
}

static void close_group(void)
{
    while (group_size > 0)
        close(group[--group_size]);
}

static void read_group(void)
{
    uint64_t values[4];
    if (read(group[0], values, sizeof values) <= 0)
        err(1, "read");
}
