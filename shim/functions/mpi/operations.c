#include "functions/mpi/operations.h"

#include "base/spelling.h"

/* clang-format off */
#define BLOCK(count, type) {0, count, type, false, false}
#define BLOCK_AT(address, count, type) {address, count, type, false, false}
#define BLOCKS(address, counts, type) {address, counts, type, true, false}
#define TYPED_BLOCKS(address, counts, types) {address, counts, types, true, true}

static const struct mpi_operation operations[] = {
    {"Send", MPI_SEND, BLOCK(2, 3), .peer = 4, .comm = 6},
    {"Bsend", MPI_SEND, BLOCK(2, 3), .peer = 4, .comm = 6},
    {"Rsend", MPI_SEND, BLOCK(2, 3), .peer = 4, .comm = 6},
    {"Ssend", MPI_SEND, BLOCK(2, 3), .peer = 4, .comm = 6},
    {"Recv", MPI_RECEIVE, .peer = 4, .status = 7},
    {"Mrecv", MPI_RECEIVE, .status = 5},
    {"Sendrecv", MPI_SEND_AND_RECEIVE, BLOCK(2, 3), .peer = 4, .status = 12},
    {"Sendrecv_replace", MPI_SEND_AND_RECEIVE, BLOCK(2, 3), .peer = 4, .status = 9},
    {"Psend", MPI_PARTITIONED, .sent = BLOCK(3, 4), .peer = 5, .length = 2, .comm = 7},
    {"Precv", MPI_PARTITIONED, .received = BLOCK(3, 4), .peer = 5, .length = 2, .comm = 7},

    {"Put", MPI_ONE_SIDED, .sent = BLOCK(2, 3), .peer = 4},
    {"Rput", MPI_ONE_SIDED, .sent = BLOCK(2, 3), .peer = 4},
    {"Get", MPI_ONE_SIDED, .received = BLOCK(2, 3), .peer = 4},
    {"Rget", MPI_ONE_SIDED, .received = BLOCK(2, 3), .peer = 4},
    {"Accumulate", MPI_ONE_SIDED, .sent = BLOCK(2, 3), .peer = 4},
    {"Raccumulate", MPI_ONE_SIDED, .sent = BLOCK(2, 3), .peer = 4},
    {"Get_accumulate", MPI_ONE_SIDED, BLOCK(2, 3), BLOCK(5, 6), .peer = 7, .op = 11},
    {"Rget_accumulate", MPI_ONE_SIDED, BLOCK(2, 3), BLOCK(5, 6), .peer = 7, .op = 11},
    {"Fetch_and_op", MPI_ONE_SIDED, BLOCK(0, 3), BLOCK(0, 3), .peer = 4, .op = 6},
    {"Compare_and_swap", MPI_ONE_SIDED, BLOCK(0, 4), BLOCK(0, 4), .peer = 5},

    {"Bcast", MPI_BROADCAST, BLOCK(2, 3), BLOCK(2, 3), .peer = 4, .comm = 5},
    {"Reduce", MPI_TO_ROOT, BLOCK(3, 4), BLOCK(3, 4), .peer = 6, .comm = 7, .is_reduction = true},
    {"Gather", MPI_TO_ROOT, BLOCK_AT(1, 2, 3), BLOCK(5, 6), .peer = 7, .comm = 8},
    {"Gatherv", MPI_TO_ROOT, BLOCK_AT(1, 2, 3), BLOCKS(0, 5, 7), .peer = 8, .comm = 9},
    {"Scatter", MPI_FROM_ROOT, BLOCK(2, 3), BLOCK_AT(4, 5, 6), .peer = 7, .comm = 8},
    {"Scatterv", MPI_FROM_ROOT, BLOCKS(0, 2, 4), BLOCK_AT(5, 6, 7), .peer = 8, .comm = 9},
    {"Allreduce", MPI_ALL_REDUCE, BLOCK(3, 4), .comm = 6},
    {"Scan", MPI_ALL_REDUCE, BLOCK(3, 4), .comm = 6},
    {"Exscan", MPI_EXCLUSIVE_SCAN, BLOCK(3, 4), .comm = 6},
    {"Allgather", MPI_ALL_GATHER, BLOCK_AT(1, 2, 3), BLOCK(5, 6), .comm = 7},
    {"Allgatherv", MPI_ALL_GATHER, BLOCK_AT(1, 2, 3), BLOCKS(0, 5, 7), .comm = 8},
    {"Alltoall", MPI_ALL_TO_ALL, BLOCK_AT(1, 2, 3), BLOCK(5, 6), .comm = 7},
    {"Alltoallv", MPI_ALL_TO_ALL, BLOCKS(1, 2, 4), BLOCKS(0, 6, 8), .comm = 9},
    {"Alltoallw", MPI_ALL_TO_ALL, TYPED_BLOCKS(1, 2, 4), TYPED_BLOCKS(0, 6, 8), .comm = 9},
    {"Reduce_scatter", MPI_REDUCE_SCATTER, BLOCKS(0, 3, 4), .comm = 6},
    {"Reduce_scatter_block", MPI_REDUCE_SCATTER, BLOCK(3, 4), .comm = 6},
    {"Neighbor_allgather", MPI_NEIGHBOR_GATHER, BLOCK(2, 3), BLOCK(5, 6), .comm = 7},
    {"Neighbor_allgatherv", MPI_NEIGHBOR_GATHER, BLOCK(2, 3), BLOCKS(0, 5, 7), .comm = 8},
    {"Neighbor_alltoall", MPI_NEIGHBOR_ALL_TO_ALL, BLOCK(2, 3), BLOCK(5, 6), .comm = 7},
    {"Neighbor_alltoallv", MPI_NEIGHBOR_ALL_TO_ALL, BLOCKS(0, 2, 4), BLOCKS(0, 6, 8), .comm = 9},
    {"Neighbor_alltoallw", MPI_NEIGHBOR_ALL_TO_ALL, TYPED_BLOCKS(0, 2, 4), TYPED_BLOCKS(0, 6, 8), .comm = 9},

    {"Start", MPI_START, .requests = 1},
    {"Startall", MPI_START, .length = 1, .requests = 2},
    {"Wait", MPI_COMPLETE, .requests = 1, .status = 2},
    {"Test", MPI_COMPLETE, .requests = 1, .flag = 2, .status = 3},
    {"Waitall", MPI_COMPLETE, .length = 1, .requests = 2, .status = 3},
    {"Testall", MPI_COMPLETE, .length = 1, .requests = 2, .flag = 3, .status = 4},
    {"Waitany", MPI_COMPLETE, .length = 1, .requests = 2, .indices = 3, .status = 4},
    {"Testany", MPI_COMPLETE, .length = 1, .requests = 2, .indices = 3, .flag = 4, .status = 5},
    {"Waitsome", MPI_COMPLETE, .length = 1, .requests = 2, .done = 3, .indices = 4, .status = 5},
    {"Testsome", MPI_COMPLETE, .length = 1, .requests = 2, .done = 3, .indices = 4, .status = 5},
    {"Request_free", MPI_FREE, .requests = 1},
};
/* clang-format on */

static mpi_position request_of(const struct mpi_operation *operation, enum mpi_form form)
{
    if (form == MPI_BLOCKING)
        return 0;
    if (operation->status)
        return operation->status;
    if (form == MPI_IMMEDIATE)
        return 0;
    bool takes_info = operation->pattern != MPI_SEND;
    return operation->comm + takes_info + 1;
}

/* MPI_Bcast also stands for MPI_Ibcast and MPI_Bcast_init. */
struct mpi_variant mpi_variant_of(const char *stem)
{
    for (const struct mpi_operation *operation = operations;
         operation < operations + COUNT_OF(operations); operation++) {
        const char *rest = word_after(stem, operation->name);
        enum mpi_form form;
        if (rest && !*rest)
            form = MPI_BLOCKING;
        else if (rest && same_word(rest, "_init"))
            form = MPI_PERSISTENT;
        else if (*stem == 'I' && same_word(stem + 1, operation->name))
            form = MPI_IMMEDIATE;
        else
            continue;
        return (struct mpi_variant){operation, form, request_of(operation, form)};
    }
    return (struct mpi_variant){0};
}
