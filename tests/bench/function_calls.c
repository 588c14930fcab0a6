/*
 * Prints the nanoseconds that a call of an all but empty function takes, at best; or, with a header
 * from tools/ as TOOL, a pair of that tool's markers.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef TOOL
#include TOOL
#define STEP(call) (TOOL_BEGIN("measured"), TOOL_END("measured"), (call) + 1)
#else
#define STEP measured
#endif
#ifndef TOOL_START
#define TOOL_START() (void)0
#endif

__attribute__((noinline)) long measured(long value);

long measured(long value)
{
    /* Long enough for any tool's patch. */
    __asm__ volatile(".rept 8\nnop\n.endr" : "+r"(value));
    return value + 1;
}

int main(int argc, char *argv[])
{
    long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    double best = 1e18;
    TOOL_START();
    for (int round = 0; round < 20; round++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (long call = 0; call < calls;)
            call = STEP(call);
        clock_gettime(CLOCK_MONOTONIC, &end);
        double ns =
            1e9 * (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec);
        best = ns < best ? ns : best;
    }
    printf("%f\n", best / (double)calls);
    return 0;
}
