/*
 * Two threads each fill a matrix and add it up in two orders. The report shows that `fill` takes
 * the page faults, and that the same additions are several times slower by columns.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <regionstat.h>

enum { SIZE = 2048, STEPS = 5, THREADS = 2 };

static void fill(double *matrix)
{
    REGION_SCOPE("fill");
    for (int i = 0; i < SIZE * SIZE; i++)
        matrix[i] = i % 7;
}

static double add_up(const double *matrix, int outer_stride, int inner_stride)
{
    double sum = 0;
    for (int outer = 0; outer < SIZE; outer++)
        for (int inner = 0; inner < SIZE; inner++)
            sum += matrix[outer * outer_stride + inner * inner_stride];
    return sum;
}

static void *work(void *result)
{
    double *matrix = malloc(sizeof(double) * SIZE * SIZE);
    double *sum = result;
    if (!matrix)
        abort();
    fill(matrix);

    for (int step = 0; step < STEPS; step++) {
        REGION_SCOPE("step");

        REGION_BEGIN("by rows");
        *sum += add_up(matrix, SIZE, 1);
        REGION_END("by rows");

        REGION_BEGIN("by columns");
        *sum += add_up(matrix, 1, SIZE);
        REGION_END("by columns");
    }
    free(matrix);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    double sums[THREADS] = {0};
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, &sums[i]) != 0)
            abort();
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        printf("thread %d: sum %.0f\n", i + 1, sums[i]);
    }
    return 0;
}
