/* Threads that leave it to their first region to initialize PAPI. Fails unless it has. */
#include <papi.h>
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 4 };

static void *work(void *unused)
{
    /* Its status is left alone: without counters, PAPI's own is an error. */
    PAPI_hl_region_begin("solve");
    if (!(PAPI_is_initialized() & PAPI_THREAD_LEVEL_INITED) || !PAPI_get_hardware_info() ||
        PAPI_get_virt_cyc() < 0)
        _Exit(1);
    PAPI_hl_region_end("solve");
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
