/* A library whose constructor runs before the shim's, and whose destructor runs after it. */
#include <pthread.h>
#include <regionstat.h>

#include "../programs/seccomp_filter.h"

static void *marked_work(void *name)
{
    warm_up();
    REGION_BEGIN(name);
    touch_pages(100);
    REGION_END(name);
    return NULL;
}

__attribute__((constructor)) static void begin(void)
{
    pthread_t thread;
    if (getenv("EARLY_FILTER"))
        filter_system_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
    const char *labels = getenv("EARLY_LABELS");
    if (labels)
        setenv("REGIONSTAT_LABELS", labels, 1);
    marked_work("constructor");
    if (getenv("EARLY_THREAD"))
        REQUIRE(pthread_create(&thread, NULL, marked_work, "early thread") == 0 &&
                pthread_join(thread, NULL) == 0);
}

__attribute__((destructor)) static void end(void)
{
    marked_work("destructor");
}
