#include "functions/mpi/library.h"

#include "base/spelling.h"

struct open_mpi_status {
    int source;
    int tag;
    int error;
    int cancelled;
    size_t bytes;
};

struct mpich_status {
    uint32_t bytes_low;
    uint32_t bytes_high_and_cancelled;
    int source;
    int tag;
    int error;
};

_Static_assert(sizeof(struct open_mpi_status) <= MPI_LARGEST_STATUS, "");

static uint64_t bytes_in_open_mpi_status(const void *memory)
{
    const struct open_mpi_status *status = memory;
    return status->cancelled ? 0 : status->bytes;
}

static uint64_t bytes_in_mpich_status(const void *memory)
{
    const struct mpich_status *status = memory;
    uint64_t high = status->bytes_high_and_cancelled;
    return high & 1 ? 0 : high << 31 | status->bytes_low;
}

static const struct mpi_abi open_mpi = {.handle_size = sizeof(void *),
                                        .status_size = sizeof(struct open_mpi_status),
                                        .status_error_at = offsetof(struct open_mpi_status, error),
                                        .bytes_in_status = bytes_in_open_mpi_status,
                                        .status_ignore = 0,
                                        .in_place = 1,
                                        .proc_null = -2,
                                        .root = -4,
                                        .error_in_status = 18,
                                        .cartesian = 1,
                                        .graph = 2,
                                        .no_op = 14};

static const struct mpi_abi mpich = {.handle_size = sizeof(int),
                                     .status_size = sizeof(struct mpich_status),
                                     .status_error_at = offsetof(struct mpich_status, error),
                                     .bytes_in_status = bytes_in_mpich_status,
                                     .status_ignore = 1,
                                     .in_place = (mpi_word)-1,
                                     .proc_null = -1,
                                     .root = -3,
                                     .error_in_status = 17,
                                     .cartesian = 2,
                                     .graph = 1,
                                     .no_op = 0x5800000e};

static const struct mpi_abi *abi_of(const struct binary *binary)
{
    /* MPI 5's own interface, which either may be built with. */
    if (word_after(binary->file_name, "libmpi_abi"))
        return NULL;
    if (binary_find_symbol(binary, "ompi_mpi_comm_world"))
        return &open_mpi;
    bool is_mpich = binary_find_symbol(binary, "MPIR_Dup_fn") ||
                    binary_find_symbol(binary, "MPIR_Err_create_code");
    return is_mpich ? &mpich : NULL;
}

/* Past its patch, if it has one. */
static any_function *find_function(const struct object *object, const char *name)
{
    const Elf64_Sym *symbol = binary_find_symbol(&object->binary, name);
    if (!symbol)
        return NULL;
    for (size_t i = 0; i < object->selection.count; i++) {
        const struct function *function = &object->selection.functions[i];
        if (function->address == symbol->st_value && function->moved && function->site)
            return function->site->original;
    }
    return (any_function *)(object->bias + symbol->st_value);
}

#define FIND(field, name) library->field = (__typeof__(library->field))find_function(object, name)

const struct mpi_library *mpi_library_of(struct arena *lasting, const struct object *object)
{
    struct mpi_library *library = arena_alloc(lasting, sizeof(*library));
    library->abi = abi_of(&object->binary);
    FIND(type_size, "PMPI_Type_size_x");
    FIND(type_size_as_int, "PMPI_Type_size");
    FIND(comm_rank, "PMPI_Comm_rank");
    FIND(comm_size, "PMPI_Comm_size");
    FIND(comm_test_inter, "PMPI_Comm_test_inter");
    FIND(comm_remote_size, "PMPI_Comm_remote_size");
    FIND(topo_test, "PMPI_Topo_test");
    FIND(cartdim_get, "PMPI_Cartdim_get");
    FIND(cart_shift, "PMPI_Cart_shift");
    FIND(graph_neighbors_count, "PMPI_Graph_neighbors_count");
    FIND(dist_graph_neighbors_count, "PMPI_Dist_graph_neighbors_count");
    FIND(request_get_status, "PMPI_Request_get_status");
    FIND(op_c2f, "PMPI_Op_c2f");
    return library;
}
