/* Threads on small stacks call, load and unload a library, while the first one forks. */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "apart.h"

enum { WAVES = 10, THREADS = 4, LOADS = 10, DEPTH = 100 };

APART static long nested(long depth)
{
    long below = depth > 1 ? nested(depth - 1) : 0;
    KEEP(below);
    return below + 1;
}

static void *member(void *result)
{
    for (int load = 0; load < LOADS; load++) {
        void *library = dlopen("liblibrary.so", RTLD_LAZY);
        *(long *)result += ((int (*)(int))dlsym(library, "library_indirect"))(load) + nested(DEPTH);
        dlclose(library);
    }
    return NULL;
}

int main(void)
{
    long results[THREADS] = {0};
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN + 16384);
    for (int wave = 0; wave < WAVES; wave++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            pthread_create(&threads[i], &small, member, &results[i]);
        if (fork() == 0)
            _exit((int)nested(DEPTH));
        int status;
        wait(&status);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        printf("%d %ld\n", status, results[wave % THREADS]);
    }
    return 0;
}
