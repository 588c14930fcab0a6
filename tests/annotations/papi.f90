! PAPI's high-level regions from Fortran. Fails unless every call succeeds.
program papi_regions
    implicit none
    character(len=20) :: name = "solve"
    integer :: statuses(4) = -1

    call papif_hl_region_begin(name, statuses(1))
    call papif_hl_read(name, statuses(2))
    call papif_hl_region_end("solve", statuses(3))
    call papif_hl_stop(statuses(4))
    if (any(statuses /= 0)) stop 1
end program
