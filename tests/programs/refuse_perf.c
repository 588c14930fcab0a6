/* refuse_perf ERRNO|kill COMMAND...: runs COMMAND under a seccomp filter on perf_event_open. */
#include <pthread.h>

#include "seccomp_filter.h"

static void *touch(void *unused)
{
    touch_pages(1000);
    return unused;
}

int main(int argc, char *argv[])
{
    REQUIRE(argc >= 2);
    uint32_t verdict = strcmp(argv[1], "kill") == 0
                           ? SECCOMP_RET_KILL_PROCESS
                           : SECCOMP_RET_ERRNO | (uint32_t)strtoul(argv[1], NULL, 10);
    filter_system_call(SYS_perf_event_open, verdict);
    if (argc > 2)
        REQUIRE(execvp(argv[2], argv + 2) == 0);

    /* Without a command, it is a program that has sandboxed itself. */
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, touch, NULL) == 0);
    return pthread_join(thread, NULL);
}
