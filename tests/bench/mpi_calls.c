/* Prints the nanoseconds that one MPI call of a rank that talks to itself takes, at best. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 50, TURNS = 2000 };

int main(int argc, char *argv[])
{
    int is_collective = argc > 1 && strcmp(argv[1], "collective") == 0;
    double out = 1;
    double in;
    double best = 1e9;
    MPI_Init(NULL, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        double start = MPI_Wtime();
        for (int turn = 0; turn < TURNS && is_collective; turn++)
            MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        for (int turn = 0; turn < TURNS && !is_collective; turn++) {
            MPI_Request request;
            MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
            MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        double seconds = MPI_Wtime() - start;
        best = seconds < best ? seconds : best;
    }
    printf("%f\n", 1e9 * best / TURNS / (is_collective ? 1 : 3));
    return MPI_Finalize();
}
