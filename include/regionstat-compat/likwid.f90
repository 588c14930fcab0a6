! LIKWID's Fortran marker API as regionstat's markers, for source that is to build without LIKWID.
! Compile regionstat.f90 and then this file with your program, and drop -llikwid.
!
! SPDX-License-Identifier: MIT
module likwid
    use regionstat, only: likwid_markerStartRegion => region_begin, &
                          likwid_markerStopRegion => region_end
    implicit none

contains

    subroutine likwid_markerInit()
    end subroutine

    subroutine likwid_markerThreadInit()
    end subroutine

    subroutine likwid_markerNextGroup()
    end subroutine

    subroutine likwid_markerClose()
    end subroutine

    recursive subroutine likwid_markerRegisterRegion(name)
        character(len=*), intent(in) :: name
        if (len(name) < 0) continue ! so that it does not look unused
    end subroutine

    recursive subroutine likwid_markerResetRegion(name)
        character(len=*), intent(in) :: name
        call likwid_markerRegisterRegion(name)
    end subroutine

    recursive subroutine likwid_markerWriteFile(name)
        character(len=*), intent(in) :: name
        call likwid_markerRegisterRegion(name)
    end subroutine

    ! As from LIKWID without its launcher: no events, no time and no calls.
    recursive subroutine likwid_markerGetRegion(name, event_count, events, seconds, calls)
        character(len=*), intent(in) :: name
        integer, intent(out) :: event_count, calls
        double precision :: events(*)
        double precision, intent(out) :: seconds
        call likwid_markerRegisterRegion(name)
        event_count = 0
        events(1:event_count) = 0
        seconds = 0
        calls = 0
    end subroutine

end module
