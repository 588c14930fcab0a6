! Known work in regions whose names are padded, made up, empty and long.
program marked
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use regionstat
    implicit none
    character(len=40) :: name
    integer :: i

    call region_begin("outer")
    do i = 1, 6
        write (name, "(a, i0)") "step ", mod(i, 2)
        call region_begin(name)
        call region_add("sum ", i)
        call region_end(trim(name))
    end do
    call touch(2000)
    call region_add("sum", 2_int64**40)
    call region_add("half", 0.25_real32)
    call region_add("half", 0.25_real64)
    call region_end("outer   ")

    call region_begin("   ")
    call region_end("")
    do i = 254, 257
        call region_begin(repeat("n", i) // " ")
        call region_end(repeat("n", i))
    end do

contains

    ! Huge pages would take fewer faults.
    subroutine touch(pages)
        use, intrinsic :: iso_c_binding, only: c_int, c_long
        interface
            subroutine prctl(option, a, b, c, d) bind(c)
                import :: c_int, c_long
                integer(c_int), value :: option
                integer(c_long), value :: a, b, c, d
            end subroutine
            integer(c_int) function getpagesize() bind(c)
                import :: c_int
            end function
        end interface
        integer(c_int), parameter :: pr_set_thp_disable = 41
        integer, intent(in) :: pages
        character, allocatable, volatile :: memory(:, :)

        call prctl(pr_set_thp_disable, 1_c_long, 0_c_long, 0_c_long, 0_c_long)
        allocate (memory(getpagesize(), pages))
        call region_begin("touch")
        memory(size(memory, 1), :) = "x"
        call region_end("touch")
    end subroutine

end program
