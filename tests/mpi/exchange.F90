! Two ranks swap 5 doubles ten times, and gather. BINDING is 77, 90 or 2008.
program exchange
#if BINDING == 2008
    use mpi_f08
    implicit none
    type(MPI_Request) :: requests(2)
#elif BINDING == 90
    use mpi
    implicit none
    integer :: requests(2)
#else
    implicit none
    include 'mpif.h'
    integer :: requests(2)
#endif
    double precision :: outbox(8), inbox(8)
    integer :: rank, round, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    outbox = rank + 1
    do round = 1, 10
        call MPI_Irecv(inbox, 8, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, requests(1), error)
        call MPI_Isend(outbox, 5, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, requests(2), error)
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    end do
    if (inbox(5) /= 2 - rank) error stop
    call MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE_PRECISION, outbox, [1, 2], [0, 1], &
                        MPI_DOUBLE_PRECISION, MPI_COMM_WORLD, error)
    call MPI_Finalize(error)
end program
