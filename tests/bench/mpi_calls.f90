! The messages of mpi_calls.c, through Fortran's binding.
program mpi_calls
    use mpi
    implicit none
    integer, parameter :: rounds = 50, turns = 2000
    double precision :: out = 1, in, start, best = 1d9
    integer :: round, turn, request, error

    call MPI_Init(error)
    do round = 1, rounds
        start = MPI_Wtime()
        do turn = 1, turns
            call MPI_Irecv(in, 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, request, error)
            call MPI_Send(out, 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, error)
            call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        end do
        best = min(best, MPI_Wtime() - start)
    end do
    print '(f0.3)', 1d9 * best / turns / 3
    call MPI_Finalize(error)
end program
