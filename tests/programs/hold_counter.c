/*
 * hold_counter [-u] COMMAND...: runs COMMAND while an event holds one counter of CPU 0. It is
 * pinned, as a watchdog's is; with -u it is not, like that of `perf stat -a`.
 */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "known_work.h"

int main(int argc, char *argv[])
{
    int is_unpinned = argc > 1 && strcmp(argv[1], "-u") == 0;
    argc -= is_unpinned;
    argv += is_unpinned;
    struct perf_event_attr attr = {.size = sizeof(attr),
                                   .type = PERF_TYPE_HARDWARE,
                                   .config = PERF_COUNT_HW_INSTRUCTIONS,
                                   .pinned = !is_unpinned};
    REQUIRE(argc > 1 && syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0) >= 0);
    REQUIRE(execvp(argv[1], argv + 1) == 0);
}
