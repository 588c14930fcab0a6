/*
 * race_writer ROUNDS: each round fails an exec, which writes the results, while other threads add
 * regions, recurse, cross and leave markers open, take faults, rename themselves, start and end.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <regionstat.h>

#include "base/common.h"

enum { STARTERS = 3, LONGEST_LIFE = 300 };

/* Accessed without ordering, which would hide races from ThreadSanitizer. */
static long lives;
static long allowed_lives;

static void mark_in_every_way(long step)
{
    char name[32];
    snprintf(name, sizeof name, "name %ld", step % 8);
    REGION_SCOPE("outer");
    REGION_BEGIN(name);
    REGION_BEGIN("outer");
    REGION_END("outer");
    REGION_BEGIN("crossed");
    REGION_END(name);
    REGION_ADD(name, 0.5);
    REGION_END("crossed");
}

static void *live(void *unused)
{
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long step = 0; step < LONGEST_LIFE; step++) {
        mark_in_every_way(step);
        if (step % 50 == 0) {
            *page = 1;
            madvise(page, 1, MADV_DONTNEED);
            sched_yield();
        }
    }
    pthread_setname_np(pthread_self(), "renamed");
    munmap(page, 1);
    REGION_BEGIN("left open");
    return unused;
}

/* Threads are rationed, or each round would have ever more rows to write. */
static void *start_threads(void *unused)
{
    for (long step = 0;; step++) {
        pthread_t thread;
        mark_in_every_way(step);
        if (LOAD(lives) < LOAD(allowed_lives) && pthread_create(&thread, NULL, live, NULL) == 0) {
            __atomic_add_fetch(&lives, 1, __ATOMIC_RELAXED);
            pthread_join(thread, NULL);
        }
    }
    return unused;
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    for (int i = 0; i < STARTERS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, start_threads, NULL) != 0)
            errx(1, "cannot start a thread");
    }
    for (long round = 0; round < rounds; round++) {
        STORE(allowed_lives, round + 1);
        execl("/dev/null/absent", "absent", (char *)NULL);
    }
    while (LOAD(lives) < rounds)
        sched_yield();
    return 0;
}
