! Region markers for regionstat. Compile this file with your program; there is nothing to link.
!
!     use regionstat
!     call region_begin("solve")
!     call region_end("solve")
!
! The markers record when libregionstat.so is preloaded, and otherwise return at once.
! Trailing blanks are no part of a name.
!
! SPDX-License-Identifier: MIT
module regionstat
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: region_begin, region_end

    abstract interface
        subroutine marker(name) bind(c)
            import :: c_char
            character(kind=c_char), intent(in) :: name(*)
        end subroutine
    end interface

    ! Fortran has no weak symbols, so the shim's markers are looked up when first needed.
    interface
        function dlsym(handle, symbol) bind(c, name="dlsym")
            import :: c_char, c_intptr_t, c_ptr
            type(c_ptr), value :: handle
            character(kind=c_char), intent(in) :: symbol(*)
            integer(c_intptr_t) :: dlsym
        end function

        subroutine clear_dlerror() bind(c, name="dlerror")
        end subroutine
    end interface

    ! Each address is its own flag, so threads that race to set it need no lock.
    integer(c_intptr_t), parameter :: absent = 0, unknown = 1
    integer, parameter :: begins = 1, ends = 2
    integer(c_intptr_t), volatile :: addresses(begins:ends) = unknown

contains

    ! Every procedure is recursive, which keeps its variables on the calling thread's stack.

    recursive subroutine region_begin(name)
        character(len=*), intent(in) :: name
        if (addresses(begins) /= absent) call mark(begins, name)
    end subroutine

    recursive subroutine region_end(name)
        character(len=*), intent(in) :: name
        if (addresses(ends) /= absent) call mark(ends, name)
    end subroutine

    recursive subroutine find_markers()
        addresses(begins) = dlsym(c_null_ptr, "region_begin" // c_null_char)
        addresses(ends) = dlsym(c_null_ptr, "region_end" // c_null_char)
        if (addresses(ends) == absent) call clear_dlerror()
    end subroutine

    recursive subroutine mark(which, name)
        integer, value :: which
        character(len=*), intent(in) :: name
        procedure(marker), pointer :: shim
        character(len=256) :: text
        integer :: length

        if (addresses(which) == unknown) call find_markers()
        if (addresses(which) == absent) return
        call c_f_procpointer(transfer(addresses(which), c_null_funptr), shim)
        length = len_trim(name)
        if (length < len(text)) then
            text(1:length) = name(1:length)
            text(length + 1:length + 1) = c_null_char
            call shim(text)
        else
            call shim(name(1:length) // c_null_char)
        end if
    end subroutine

end module
