/* Rank 1 works for 0.4 s while the others wait for it in a barrier. */
#include <mpi.h>
#include <unistd.h>

int main(void)
{
    int rank;
    int value = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank == 1)
        usleep(400000);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
