! Prints the nanoseconds of a marker pair in the best batch. With an argument, that is the name, in
! a variable padded with blanks; without, the name is a literal.
program pairs
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use regionstat
    implicit none
    integer, parameter :: batches = 10, rounds = 400000
    character(len=64) :: name
    integer(int64) :: start, finish, rate, best
    integer :: batch, round

    call region_begin("start")
    call region_end("start")
    call get_command_argument(1, name)
    best = huge(best)
    do batch = 1, batches
        call system_clock(start, rate)
        if (name == "") then
            do round = 1, rounds
                call region_begin("work")
                call region_end("work")
            end do
        else
            do round = 1, rounds
                call region_begin(name)
                call region_end(name)
            end do
        end if
        call system_clock(finish)
        best = min(best, finish - start)
    end do
    print "(f0.3)", 1e9_real64 * real(best, real64) / real(rate, real64) / rounds
end program
