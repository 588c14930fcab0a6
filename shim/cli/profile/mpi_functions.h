/* Which regions are calls of MPI, and not the program's own with a name like MPI_Send_halo. */
#pragma once

/* What follows MPI_ in a function of the standard, or MPIX_ in a library's extension; else NULL. */
const char *mpi_call_stem(const char *region);
