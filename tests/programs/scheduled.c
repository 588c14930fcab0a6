/*
 * Threads that sleep for 100 ms in the region "work", with 1,000 page faults there.
 *
 *   scheduled WAVES THREADS [IDLE]    so many at a time, beside IDLE threads that only sleep
 *
 * With IDLE they sleep for a second, so that a stall does not make those look busy.
 */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "known_work.h"
#include "regionstat.h"

enum { MOST_THREADS = 64 };

static useconds_t sleep_us = 100000;

static void *work(void *unused)
{
    REGION_BEGIN("work");
    touch_pages(1000);
    usleep(sleep_us);
    REGION_END("work");
    return unused;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char *argv[])
{
    long waves = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    pthread_t threads[MOST_THREADS];
    if (waves < 1 || count < 1 || count > MOST_THREADS)
        return 2;
    sleep_us *= argc > 3 ? 10 : 1;
    for (long left = argc > 3 ? strtol(argv[3], NULL, 10) : 0; left > 0; left--)
        pthread_create(threads, NULL, idle, NULL);
    for (long wave = 0; wave < waves; wave++) {
        for (long i = 0; i < count; i++)
            pthread_create(&threads[i], NULL, work, NULL);
        for (long i = 0; i < count; i++)
            pthread_join(threads[i], NULL);
    }
    return 0;
}
