! A module's procedure, and one outside any module.
module heat
contains
    subroutine diffuse(cells)
        real, intent(inout) :: cells
        cells = cells / 2
    end subroutine
end module

subroutine report(cells)
    real, intent(in) :: cells
    print *, cells
end subroutine

program procedures
    use heat
    real :: cells = 64
    do step = 1, 3
        call diffuse(cells)
    end do
    call report(cells)
end program
