/* LIKWID's marker API on two threads. Prints what it is told about its regions. */
#include <likwid-marker.h>
#include <pthread.h>
#include <stdio.h>

#include "../functions/touch.h"

static void print_region(const char *name)
{
    int event_count = 4;
    double events[4];
    double seconds = -1;
    int calls = -1;
    LIKWID_MARKER_GET(name, &event_count, events, &seconds, &calls);
    printf("%s %d %d %.0f\n", name, event_count, calls, seconds * 1e9);
}

static int steps(int count)
{
    int status = 0;
    for (int step = 0; step < count; step++) {
        status |= LIKWID_MARKER_START("step");
        touch(100);
        status |= LIKWID_MARKER_STOP("step");
    }
    return status;
}

static void *worker(void *status)
{
    LIKWID_MARKER_THREADINIT;
    *(int *)status |= steps(2);
    return NULL;
}

int main(int argc, char *argv[])
{
    (void)argv;
    LIKWID_MARKER_INIT;
    int status = LIKWID_MARKER_REGISTER("unused");
    status |= LIKWID_MARKER_START("solve");
    status |= steps(3);
    status |= LIKWID_MARKER_STOP("solve");
    LIKWID_MARKER_SWITCH;
    status |= steps(1);
    pthread_t thread;
    pthread_create(&thread, NULL, worker, &status);
    pthread_join(thread, NULL);
    print_region("step");
    print_region("unused");
    if (argc > 1) {
        status |= LIKWID_MARKER_RESET("step");
        status |= steps(1);
        print_region("step");
    }
    LIKWID_MARKER_CLOSE;
    return status != 0;
}
