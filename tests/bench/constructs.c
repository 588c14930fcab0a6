/* Prints the ns that a parallel construct takes, whose two threads each work for 100 us. */
#include <stdio.h>

#include "bench.h"

enum { WORK_NS = 100000, BATCHES = 25, BATCH = 10 };

int main(void)
{
    double best = 1e18;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now_ns();
        for (int i = 0; i < BATCH; i++) {
#pragma omp parallel num_threads(2)
            for (double end = now_ns() + WORK_NS; now_ns() < end;)
                continue;
        }
        double took = now_ns() - start;
        best = took < best ? took : best;
    }
    printf("%f\n", best / BATCH);
    return 0;
}
