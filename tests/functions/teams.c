/* teams CASE: OpenMP constructs with known work, in teams of four. */
#include <omp.h>
#include <regionstat.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "touch.h"

static long total;

APART static void step(void)
{
#pragma omp parallel num_threads(4)
    touch(100L * (omp_get_thread_num() + 1));
#pragma omp parallel num_threads(4)
    if (omp_get_thread_num() == 3)
        usleep(50000);
}

APART static void forms(void)
{
    long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, sum = 0;
#pragma omp parallel for schedule(dynamic, 3) num_threads(4)
    for (int n = 0; n < 1000; n++)
        __atomic_add_fetch(&total, n, __ATOMIC_RELAXED);
#pragma omp parallel for reduction(+ : sum) num_threads(4)
    for (int n = 0; n < 1000; n++)
        sum += n * (a + b * 2 + c * 3 + d * 5 + e * 7 + f * 11 + g * 13 + h * 17 + i * 19);
#pragma omp parallel sections num_threads(4)
    {
#pragma omp section
        a += 10;
#pragma omp section
        b += 20;
    }
#pragma omp parallel reduction(task, + : c) num_threads(4)
#pragma omp task in_reduction(+ : c)
    c += 100;
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
    __atomic_add_fetch(&total, 1, __ATOMIC_RELAXED);
    printf("%ld %ld %ld %ld %ld\n", total, sum, a, b, c);
}

APART static void tasks(void)
{
#pragma omp parallel num_threads(4)
#pragma omp single nowait
    for (int n = 0; n < 20; n++) {
#pragma omp task
        touch(100);
    }
}

APART static void cancels(void)
{
#pragma omp parallel num_threads(4)
    {
        if (omp_get_thread_num() == 1) {
#pragma omp cancel parallel
        }
#pragma omp barrier
        __atomic_add_fetch(&total, 1, __ATOMIC_RELAXED);
    }
    printf("%ld\n", total);
}

int main(int argc, char *argv[])
{
    if (argc != 2)
        return 2;
    REGION_BEGIN("solve");
    for (int round = 0; round < 3; round++) {
        if (strcmp(argv[1], "step") == 0)
            step();
        else if (strcmp(argv[1], "forms") == 0)
            forms();
        else if (strcmp(argv[1], "tasks") == 0)
            tasks();
        else
            cancels();
    }
    REGION_END("solve");
    return 0;
}
