! LIKWID's Fortran marker API, with a name that is padded with blanks.
program likwid_markers
    use likwid
    implicit none
    character(len=20) :: name = "step"
    integer :: step, event_count = 4, calls = -1
    double precision :: events(4), seconds

    call likwid_markerInit()
    call likwid_markerThreadInit()
    call likwid_markerRegisterRegion("solve")
    call likwid_markerStartRegion("solve")
    do step = 1, 3
        call likwid_markerStartRegion(name)
        call likwid_markerStopRegion("step")
    end do
    call likwid_markerStartRegion(repeat("x", 300))
    call likwid_markerStopRegion(repeat("x", 300))
    call likwid_markerStopRegion("solve")
    call likwid_markerGetRegion(name, event_count, events, seconds, calls)
    print '(i0, 1x, i0)', event_count, calls
    call likwid_markerNextGroup()
    call likwid_markerClose()
end program
