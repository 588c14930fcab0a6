/*
 * Known work for the report suites.
 *
 *   reported THREADS PAGES   thread k touches (k + 1) * PAGES pages, and sleeps for 10 ms
 *   reported                 the same, with 4 and 1000
 *   reported forever         marks a region every millisecond until it is killed
 *   reported names NAME...   enters each region once
 *   reported unlike FILE     does more in each run, which it counts in FILE
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <regionstat.h>

#include "fresh_pages.h"

enum { MAX_THREADS = 64 };

static void spin(long rounds)
{
    for (long i = 0; i < rounds; i++)
        __asm__ volatile("");
}

static void *work(void *argument)
{
    size_t page = (size_t)getpagesize();
    size_t size = *(const size_t *)argument * page;
    char *memory = fresh_pages(size);
    REGION_BEGIN("solve");
    REGION_BEGIN("touch");
    for (size_t offset = 0; offset < size; offset += page)
        ((volatile char *)memory)[offset] = 1;
    REGION_END("touch");
    REGION_BEGIN("spin");
    spin(1000000);
    REGION_END("spin");
    REGION_BEGIN("sleep");
    usleep(10000);
    REGION_END("sleep");
    REGION_END("solve");
    return NULL;
}

static int work_in_threads(size_t count, size_t pages)
{
    pthread_t threads[MAX_THREADS];
    size_t shares[MAX_THREADS];
    if (count < 1 || count > MAX_THREADS)
        return 2;
    for (size_t k = 0; k < count; k++) {
        shares[k] = (k + 1) * pages;
        if (k > 0 && pthread_create(&threads[k], NULL, work, &shares[k]) != 0)
            return 1;
    }
    work(&shares[0]);
    for (size_t k = 1; k < count; k++)
        pthread_join(threads[k], NULL);
    return 0;
}

static int work_unlike_before(const char *file)
{
    int fd = open(file, O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (write(fd, "x", 1) != 1)
        return 1;
    off_t run = lseek(fd, 0, SEEK_CUR);
    REGION_BEGIN("growing");
    spin(100000 * run);
    REGION_END("growing");
    const char *name = run == 1 ? "first" : "later";
    REGION_BEGIN(name);
    REGION_END(name);
    return 0;
}

int main(int argc, char *argv[])
{
    if (argc == 2 && strcmp(argv[1], "forever") == 0) {
        for (;;) {
            REGION_SCOPE("step");
            usleep(1000);
        }
    }
    if (argc > 1 && strcmp(argv[1], "names") == 0) {
        for (int i = 2; i < argc; i++) {
            REGION_SCOPE(argv[i]);
        }
        return 0;
    }
    if (argc == 1)
        return work_in_threads(4, 1000);
    if (argc != 3)
        return 2;
    if (strcmp(argv[1], "unlike") == 0)
        return work_unlike_before(argv[2]);
    return work_in_threads(strtoul(argv[1], NULL, 10), strtoul(argv[2], NULL, 10));
}
