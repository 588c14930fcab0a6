#include "functions/mpi/bytes.h"

struct call {
    const struct mpi_function *function;
    const struct mpi_library *library;
    const struct mpi_operation *operation;
    const mpi_word *arguments;
    struct mpi_bytes *bytes;
};

#define ASK(call, question, ...)   \
    ((call)->bytes->are_unknown |= \
     !(call)->library->question || (call)->library->question(__VA_ARGS__) != 0)

static int int_argument(const struct call *call, mpi_position position)
{
    return (int)call->arguments[position];
}

static mpi_word comm_of(const struct call *call)
{
    return call->arguments[call->operation->comm];
}

/* With a count of 0, a program may pass any type. */
ALWAYS_INLINE uint64_t size_of(struct call *call, int64_t count, mpi_word type)
{
    int64_t size = 0;
    if (count <= 0)
        return 0;
    if (likely(call->library->type_size)) {
        ASK(call, type_size, type, &size);
    } else {
        int small = 0;
        ASK(call, type_size_as_int, type, &small);
        size = small;
    }
    call->bytes->are_unknown |= size < 0;
    return (uint64_t)count * (uint64_t)size;
}

static int64_t count_for(const struct call *call, const struct mpi_buffer *buffer, int peer)
{
    mpi_word count = call->arguments[buffer->count];
    /* Partitions came with MPI 4, and have only large counts. */
    bool is_large = call->function->has_large_counts || call->operation->pattern == MPI_PARTITIONED;
    if (buffer->has_counts)
        return is_large ? ((const int64_t *)count)[peer] : ((const int *)count)[peer];
    return !buffer->count ? 1 : is_large ? (int64_t)count : (int)count;
}

static inline uint64_t one_block(struct call *call, const struct mpi_buffer *buffer, int peer)
{
    mpi_word type = call->arguments[buffer->type];
    if (buffer->has_types)
        type = mpi_handle_at(call->library->abi, type, (size_t)peer);
    return size_of(call, count_for(call, buffer, peer), type);
}

static uint64_t all_blocks(struct call *call, const struct mpi_buffer *buffer, int peers)
{
    uint64_t sum = 0;
    if (!buffer->has_counts)
        return peers > 0 ? (uint64_t)peers * one_block(call, buffer, 0) : 0;
    for (int peer = 0; peer < peers; peer++) {
        sum += buffer->has_types ? one_block(call, buffer, peer)
                                 : (uint64_t)count_for(call, buffer, peer);
    }
    return buffer->has_types ? sum : size_of(call, (int64_t)sum, call->arguments[buffer->type]);
}

static bool is_in_place(const struct call *call, const struct mpi_buffer *buffer)
{
    return buffer->address && call->arguments[buffer->address] == call->library->abi->in_place;
}

static int own_rank(struct call *call)
{
    int rank = 0;
    ASK(call, comm_rank, comm_of(call), &rank);
    return rank;
}

static int own_group_size(struct call *call)
{
    int size = 0;
    ASK(call, comm_size, comm_of(call), &size);
    return size;
}

/* A program that lacks the question is taken to have no intercommunicators. */
static bool is_intercommunicator(struct call *call)
{
    int is_inter = 0;
    if (call->library->comm_test_inter)
        ASK(call, comm_test_inter, comm_of(call), &is_inter);
    return is_inter;
}

static int peer_count(struct call *call)
{
    int size = 0;
    if (!is_intercommunicator(call))
        return own_group_size(call);
    ASK(call, comm_remote_size, comm_of(call), &size);
    return size;
}

/* With MPI_IN_PLACE, a rank's own block stands among the others, and its count is ignored. */
static uint64_t own_block(struct call *call, const struct mpi_buffer *own,
                          const struct mpi_buffer *all)
{
    return is_in_place(call, own) ? one_block(call, all, own_rank(call)) : one_block(call, own, 0);
}

static bool is_no_op(struct call *call)
{
    if (!call->operation->op)
        return false;
    mpi_word op = call->arguments[call->operation->op];
    if (call->library->abi->handle_size == sizeof(int))
        return (int)op == call->library->abi->no_op;
    call->bytes->are_unknown |= !call->library->op_c2f;
    return !call->library->op_c2f || call->library->op_c2f(op) == call->library->abi->no_op;
}

static void count_between_two(struct call *call)
{
    const struct mpi_operation *operation = call->operation;
    if (int_argument(call, operation->peer) == call->library->abi->proc_null)
        return;
    uint64_t parts = operation->length ? (uint64_t)int_argument(call, operation->length) : 1;
    if (operation->sent.type && !is_no_op(call))
        call->bytes->sent = parts * one_block(call, &operation->sent, 0);
    if (operation->received.type)
        call->bytes->received = parts * one_block(call, &operation->received, 0);
}

/* Only the root's arguments for the root's buffer are valid. Across groups, it has no other. */
static void count_rooted(struct call *call)
{
    const struct mpi_operation *operation = call->operation;
    int root = int_argument(call, operation->peer);
    if (root == call->library->abi->proc_null)
        return;
    bool is_member = root != call->library->abi->root;
    bool is_root = !is_member || (root == own_rank(call) && !is_intercommunicator(call));
    bool is_inward = operation->pattern == MPI_TO_ROOT;
    bool is_broadcast = operation->pattern == MPI_BROADCAST;
    const struct mpi_buffer *roots = is_inward ? &operation->received : &operation->sent;
    const struct mpi_buffer *members = is_inward ? &operation->sent : &operation->received;
    uint64_t of_root = 0;
    uint64_t of_member = 0;
    if (is_root)
        of_root =
            all_blocks(call, roots, is_broadcast || operation->is_reduction ? 1 : peer_count(call));
    if (is_member && !(is_root && is_broadcast))
        of_member = own_block(call, members, roots);
    call->bytes->sent = is_inward ? of_member : of_root;
    call->bytes->received = is_inward ? of_root : of_member;
}

static void add_neighbor(struct call *call, int index, bool is_source, bool is_destination)
{
    const struct mpi_operation *operation = call->operation;
    if (is_source)
        call->bytes->received += one_block(call, &operation->received, index);
    if (is_destination && operation->pattern == MPI_NEIGHBOR_GATHER)
        call->bytes->sent = one_block(call, &operation->sent, 0);
    else if (is_destination)
        call->bytes->sent += one_block(call, &operation->sent, index);
}

/* At an edge of the grid, a block has its place in the buffers but does not move. */
static void count_grid_neighbors(struct call *call)
{
    int nobody = call->library->abi->proc_null;
    int dimensions = 0;
    ASK(call, cartdim_get, comm_of(call), &dimensions);
    for (int dimension = 0; dimension < dimensions; dimension++) {
        int below = nobody;
        int above = nobody;
        ASK(call, cart_shift, comm_of(call), dimension, 1, &below, &above);
        add_neighbor(call, 2 * dimension, below != nobody, below != nobody);
        add_neighbor(call, 2 * dimension + 1, above != nobody, above != nobody);
    }
}

static void count_neighbors(struct call *call)
{
    int kind = 0;
    int sources = 0;
    int destinations = 0;
    int is_weighted;
    if (ASK(call, topo_test, comm_of(call), &kind))
        return;
    if (kind == call->library->abi->cartesian) {
        count_grid_neighbors(call);
    } else if (kind == call->library->abi->graph) {
        int rank = own_rank(call);
        ASK(call, graph_neighbors_count, comm_of(call), rank, &sources);
        destinations = sources;
    } else {
        ASK(call, dist_graph_neighbors_count, comm_of(call), &sources, &destinations, &is_weighted);
    }
    for (int index = 0; index < sources || index < destinations; index++)
        add_neighbor(call, index, index < sources, index < destinations);
}

static void count_collective(struct call *call)
{
    const struct mpi_buffer *sent = &call->operation->sent;
    const struct mpi_buffer *received = &call->operation->received;
    struct mpi_bytes *bytes = call->bytes;
    switch (call->operation->pattern) {
    case MPI_ALL_REDUCE:
        bytes->sent = bytes->received = one_block(call, sent, 0);
        break;
    case MPI_EXCLUSIVE_SCAN:
        bytes->sent = one_block(call, sent, 0);
        bytes->received = own_rank(call) > 0 ? bytes->sent : 0;
        break;
    case MPI_ALL_GATHER:
        bytes->sent = own_block(call, sent, received);
        bytes->received = all_blocks(call, received, peer_count(call));
        break;
    case MPI_ALL_TO_ALL:
        bytes->received = all_blocks(call, received, peer_count(call));
        bytes->sent =
            is_in_place(call, sent) ? bytes->received : all_blocks(call, sent, peer_count(call));
        break;
    case MPI_REDUCE_SCATTER:
        bytes->sent = all_blocks(call, sent, own_group_size(call));
        bytes->received = one_block(call, sent, own_rank(call));
        break;
    case MPI_NEIGHBOR_GATHER:
    case MPI_NEIGHBOR_ALL_TO_ALL:
        count_neighbors(call);
        break;
    default:
        count_rooted(call);
    }
}

void mpi_bytes_count(const struct mpi_function *function, const mpi_word arguments[],
                     struct mpi_bytes *bytes)
{
    struct call call = {function, function->library, function->variant.operation, arguments, bytes};
    if (call.operation->pattern >= MPI_BROADCAST)
        count_collective(&call);
    else if (call.operation->pattern != MPI_RECEIVE)
        count_between_two(&call);
}
