/* The symbols of an MPI library, and the one name that each function has in every language. */
#pragma once

#include <stdbool.h>

enum { LONGEST_MPI_NAME = 64 };

struct mpi_name {
    char text[LONGEST_MPI_NAME]; /* as in C, without the _c of a large-count form */
    bool is_fortran;             /* a binding, which mostly goes on to the C function */
    bool has_large_counts;
};

/* Goes by the profiling names, PMPI_Send and pmpi_send_, which only MPI itself defines. */
bool mpi_name_of_symbol(const char *symbol, struct mpi_name *name);

/* What follows MPI_ or MPIX_, if `--mpi` makes a region of that name; or else NULL. */
const char *mpi_name_stem(const char *region);
