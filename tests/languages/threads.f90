! Every thread reaches its first marker at once, and keeps to a name of its own.
program threads
    use omp_lib
    use regionstat
    implicit none
    character(len=16) :: name
    integer :: i

    !$omp parallel num_threads(4) private(name, i)
    name = repeat(achar(iachar("a") + omp_get_thread_num()), omp_get_thread_num() + 1)
    !$omp barrier
    do i = 1, 500000
        call region_begin(name)
        call region_end(name)
    end do
    !$omp end parallel
end program
