/* hold_counter COMMAND...: runs COMMAND while a pinned event holds one counter, as a watchdog does.
 */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "known_work.h"

int main(int argc, char *argv[])
{
    struct perf_event_attr attr = {.size = sizeof(attr),
                                   .type = PERF_TYPE_HARDWARE,
                                   .config = PERF_COUNT_HW_INSTRUCTIONS,
                                   .pinned = 1};
    REQUIRE(argc > 1 && syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0) >= 0);
    REQUIRE(execvp(argv[1], argv + 1) == 0);
}
