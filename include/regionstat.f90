! Region markers for regionstat. Compile this file with your program; there is nothing to link.
!
!     use regionstat
!     call region_begin("solve")
!     call region_add("bytes", 8 * n)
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
    public :: region_begin, region_end, region_add

    interface region_add
        module procedure add_double, add_float, add_int32, add_int64
    end interface

    abstract interface
        subroutine marker(name) bind(c)
            import :: c_char
            character(kind=c_char), intent(in) :: name(*)
        end subroutine

        subroutine adder(name, amount) bind(c)
            import :: c_char, c_double
            character(kind=c_char), intent(in) :: name(*)
            real(c_double), value :: amount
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
    integer, parameter :: begins = 1, ends = 2, adds = 3
    integer(c_intptr_t), volatile :: addresses(begins:adds) = unknown

contains

    ! Every procedure is recursive, which keeps its variables on the calling thread's stack.

    recursive subroutine region_begin(name)
        character(len=*), intent(in) :: name
        if (addresses(begins) /= absent) call mark(begins, name, 0.0_c_double)
    end subroutine

    recursive subroutine region_end(name)
        character(len=*), intent(in) :: name
        if (addresses(ends) /= absent) call mark(ends, name, 0.0_c_double)
    end subroutine

    recursive subroutine add_double(name, amount)
        character(len=*), intent(in) :: name
        real(c_double), intent(in) :: amount
        if (addresses(adds) /= absent) call mark(adds, name, amount)
    end subroutine

    recursive subroutine add_float(name, amount)
        character(len=*), intent(in) :: name
        real(c_float), intent(in) :: amount
        if (addresses(adds) /= absent) call mark(adds, name, real(amount, c_double))
    end subroutine

    recursive subroutine add_int32(name, amount)
        character(len=*), intent(in) :: name
        integer(c_int32_t), intent(in) :: amount
        if (addresses(adds) /= absent) call mark(adds, name, real(amount, c_double))
    end subroutine

    recursive subroutine add_int64(name, amount)
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in) :: amount
        if (addresses(adds) /= absent) call mark(adds, name, real(amount, c_double))
    end subroutine

    recursive subroutine find_markers()
        addresses(begins) = dlsym(c_null_ptr, "region_begin" // c_null_char)
        addresses(ends) = dlsym(c_null_ptr, "region_end" // c_null_char)
        addresses(adds) = dlsym(c_null_ptr, "region_add" // c_null_char)
        if (addresses(adds) == absent) call clear_dlerror()
    end subroutine

    recursive subroutine call_shim(which, text, amount)
        integer, value :: which
        character(kind=c_char), intent(in) :: text(*)
        real(c_double), value :: amount
        procedure(marker), pointer :: shim_marker
        procedure(adder), pointer :: shim_adder

        if (which == adds) then
            call c_f_procpointer(transfer(addresses(which), c_null_funptr), shim_adder)
            call shim_adder(text, amount)
        else
            call c_f_procpointer(transfer(addresses(which), c_null_funptr), shim_marker)
            call shim_marker(text)
        end if
    end subroutine

    recursive subroutine mark(which, name, amount)
        integer, value :: which
        character(len=*), intent(in) :: name
        real(c_double), value :: amount
        character(len=256) :: text
        integer :: length

        if (addresses(which) == unknown) call find_markers()
        if (addresses(which) == absent) return
        length = len_trim(name)
        if (length < len(text)) then
            text(1:length) = name(1:length)
            text(length + 1:length + 1) = c_null_char
            call call_shim(which, text, amount)
        else
            call call_shim(which, name(1:length) // c_null_char, amount)
        end if
    end subroutine

end module
