/* Work whose counts are known in advance. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "fresh_pages.h"

#define REQUIRE(condition)                                                      \
    do {                                                                        \
        if (!(condition)) {                                                     \
            fprintf(stderr, "%s:%d: %s: %m\n", __FILE__, __LINE__, #condition); \
            _exit(99);                                                          \
        }                                                                       \
    } while (0)

/* One page fault each. */
static inline void touch_pages(long count)
{
    size_t page = (size_t)getpagesize();
    size_t size = (size_t)count * page;
    char *memory = fresh_pages(size);
    for (size_t offset = 0; offset < size; offset += page)
        ((volatile char *)memory)[offset] = 1;
    munmap(memory, size);
}

/* One context switch each. */
static inline void sleep_times(long count)
{
    for (long i = 0; i < count; i++)
        usleep(300);
}

static inline int64_t now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline void use_cpu_ms(long milliseconds)
{
    int64_t end = now_ns(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
    while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end)
        continue;
}

/* Takes the faults of the code and the stack that the work itself uses. */
__attribute__((noinline, unused)) static void warm_up(void)
{
    volatile char stack[8192];
    for (size_t i = 0; i < sizeof(stack); i += 512)
        stack[i] = 0;
    touch_pages(1);
    sleep_times(1);
    use_cpu_ms(0);
}

/* The cases of a test program: main() runs the one that its first argument names. */
struct test_case {
    const char *name;
    void (*run)(void);
};

static inline int run_case(const struct test_case cases[], const char *name)
{
    for (; cases->name; cases++) {
        if (name && strcmp(cases->name, name) == 0) {
            cases->run();
            return 0;
        }
    }
    fprintf(stderr, "no such case\n");
    return 2;
}
