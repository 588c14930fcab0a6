/*
 * timed_calls CALLS MICROSECONDS...: a thread for each time, one after another, whose calls take
 * from that long to a hundred times as long. Prints each call's time from within and from without.
 */
#include <pthread.h>
#include <regionstat.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long calls;

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static __attribute__((noinline)) long spin(long ns)
{
    long start = now_ns();
    long now = start;
    while (now - start < ns)
        now = now_ns();
    return now - start;
}

static void *make_calls(void *microseconds)
{
    long least_ns = 1000 * strtol(microseconds, NULL, 10);
    long (*volatile function)(long) = spin;
    for (long i = 1; i <= calls; i++) {
        long factor = i % 200 == 0 ? 100 : i % 50 == 0 ? 20 : i % 7 == 0 ? 4 : 1;
        long start = now_ns();
        REGION_BEGIN("work");
        long within = function(factor * least_ns + i * 7919 % least_ns);
        REGION_END("work");
        printf("%ld,%ld\n", within, now_ns() - start);
    }
    return NULL;
}

int main(int argc, char *argv[])
{
    calls = strtol(argv[1], NULL, 10);
    for (int i = 2; i < argc; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, make_calls, argv[i]) != 0)
            return 1;
        pthread_join(thread, NULL);
    }
    return 0;
}
