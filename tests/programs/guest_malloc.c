/* Markers in the program's own allocator, which the shim must not call back into from one. */
#include <pthread.h>
#include <regionstat.h>

#include "known_work.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void __libc_free(void *block);

static _Thread_local int in_marker;

static void mark(const char *name)
{
    REQUIRE(!in_marker);
    in_marker = 1;
    REGION_BEGIN(name);
    REGION_END(name);
    in_marker = 0;
}

void *malloc(size_t size)
{
    mark(size == 12345 ? "mine" : "malloc");
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    mark("calloc");
    return __libc_calloc(count, size);
}

void free(void *block)
{
    mark("free");
    __libc_free(block);
}

static void *allocate(void *unused)
{
    for (int i = 0; i < 100; i++) {
        void *volatile block = malloc(12345);
        free(block);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    allocate(NULL);
    REQUIRE(pthread_create(&thread, NULL, allocate, NULL) == 0);
    return pthread_join(thread, NULL);
}
