/*
 * One rank of a parallel job: rank N touches 100 * (N + 1) fresh pages in the region `work`.
 * Built with -DWITH_MPI it asks MPI for its rank, and otherwise takes SLURM_PROCID.
 *
 *   rank         ends at once
 *   rank FILE    goes on marking `wait` until it is killed; adds a line to FILE after two seconds
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <regionstat.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "../programs/fresh_pages.h"

static void work(size_t pages)
{
    size_t page = (size_t)getpagesize();
    char *memory = fresh_pages(pages * page);
    REGION_SCOPE("work");
    for (size_t i = 0; i < pages; i++)
        *(volatile char *)&memory[i * page] = 1;
}

static void wait_to_be_killed(const char *ready)
{
    for (int tick = 0; tick < 6000; tick++) {
        REGION_SCOPE("wait");
        usleep(10000);
        FILE *file = tick == 200 ? fopen(ready, "a") : NULL;
        if (file) {
            fputs("ready\n", file);
            fclose(file);
        }
    }
}

int main(int argc, char **argv)
{
    const char *task = getenv("SLURM_PROCID");
    int rank = task ? (int)strtol(task, NULL, 10) : 0;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    work(100 * (size_t)(rank + 1));
    if (argc > 1)
        wait_to_be_killed(argv[1]);
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    return 0;
}
