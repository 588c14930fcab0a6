/* An MPI library that is loaded: its binary interface, and what the shim asks it. */
#pragma once

#include "functions/object.h"

/* Every argument travels in a word. MPICH's handles are ints, whose upper half is anything. */
typedef uintptr_t mpi_word;

enum { MPI_LARGEST_STATUS = 24, MPI_UNDEFINED_INDEX = -32766 };

/* What mpi.h fixes for every program that is compiled with it, so that no release can change it. */
struct mpi_abi {
    size_t handle_size;
    size_t status_size;
    size_t status_error_at;
    uint64_t (*bytes_in_status)(const void *status);
    mpi_word status_ignore;
    mpi_word in_place;
    int proc_null;
    int root;
    int error_in_status;
    int cartesian;
    int graph;
    int no_op; /* as Fortran has it */
};

/* Any function may be NULL in a program that has MPI linked in. */
struct mpi_library {
    const struct mpi_abi *abi; /* NULL if it is unknown */
    int (*type_size)(mpi_word type, int64_t *size);
    int (*type_size_as_int)(mpi_word type, int *size);
    int (*comm_rank)(mpi_word comm, int *rank);
    int (*comm_size)(mpi_word comm, int *size);
    int (*comm_test_inter)(mpi_word comm, int *is_inter);
    int (*comm_remote_size)(mpi_word comm, int *size);
    int (*topo_test)(mpi_word comm, int *kind);
    int (*cartdim_get)(mpi_word comm, int *dimensions);
    int (*cart_shift)(mpi_word comm, int dimension, int step, int *below, int *above);
    int (*graph_neighbors_count)(mpi_word comm, int rank, int *count);
    int (*dist_graph_neighbors_count)(mpi_word comm, int *in, int *out, int *is_weighted);
    int (*request_get_status)(mpi_word request, int *is_done, void *status);
    int (*op_c2f)(mpi_word op);
};

/* For an object that has been patched. */
const struct mpi_library *mpi_library_of(struct arena *lasting, const struct object *object);

static inline mpi_word mpi_handle_at(const struct mpi_abi *abi, mpi_word array, size_t index)
{
    return abi->handle_size == sizeof(uint32_t) ? ((const uint32_t *)array)[index]
                                                : ((const mpi_word *)array)[index];
}
