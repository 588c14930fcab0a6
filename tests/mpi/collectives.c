/* Each collective on three ranks, with rubbish wherever MPI ignores an argument. See cases.h. */
#include "cases.h"

#define NO_TYPE MPI_DATATYPE_NULL
#define ROOTS(argument, others) (rank == ROOT ? (argument) : (others))

enum { ROOT = 1, RUBBISH = 77 };

static const int counts[] = {2, 3, 5, 7};
static const int places[] = {0, 40, 80, 120};

/* The case once as it is, and once through its non-blocking form. */
#define BOTH(name, sent, blocking, immediate, ...) \
    do {                                           \
        MPI_Request request;                       \
        begin(name);                               \
        blocking(__VA_ARGS__);                     \
        end(sent);                                 \
        begin("i" name);                           \
        immediate(__VA_ARGS__, &request);          \
        MPI_Wait(&request, MPI_STATUS_IGNORE);     \
        end(sent);                                 \
    } while (0)

static void rooted(void)
{
    BOTH("bcast", ROOTS(6 * INT, 0), MPI_Bcast, MPI_Ibcast, ROOTS(outbox, inbox), 6, MPI_INT, ROOT,
         WORLD);
    BOTH("reduce", 6 * INT, MPI_Reduce, MPI_Ireduce, outbox, inbox, 6, MPI_INT, MPI_BOR, ROOT,
         WORLD);
    BOTH("gather", 2 * INT, MPI_Gather, MPI_Igather, outbox, 2, MPI_INT, inbox, ROOTS(2, RUBBISH),
         ROOTS(MPI_INT, NO_TYPE), ROOT, WORLD);
    BOTH("gatherv", counts[rank] * INT, MPI_Gatherv, MPI_Igatherv, outbox, counts[rank], MPI_INT,
         inbox, ROOTS(counts, NULL), ROOTS(places, NULL), ROOTS(MPI_INT, NO_TYPE), ROOT, WORLD);
    BOTH("scatter", ROOTS(6 * INT, 0), MPI_Scatter, MPI_Iscatter, outbox, ROOTS(2, RUBBISH),
         ROOTS(MPI_INT, NO_TYPE), inbox, 2, MPI_INT, ROOT, WORLD);
    BOTH("scatterv", ROOTS(10 * INT, 0), MPI_Scatterv, MPI_Iscatterv, outbox, ROOTS(counts, NULL),
         ROOTS(places, NULL), ROOTS(MPI_INT, NO_TYPE), inbox, counts[rank], MPI_INT, ROOT, WORLD);
}

static void of_all(void)
{
    const int own = counts[rank];
    const int from_each[] = {own, own, own};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_DOUBLE};
    const MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]};
    BOTH("barrier", 0, MPI_Barrier, MPI_Ibarrier, WORLD);
    BOTH("allreduce", 6 * INT, MPI_Allreduce, MPI_Iallreduce, outbox, inbox, 6, MPI_INT, MPI_BOR,
         WORLD);
    BOTH("scan", 6 * INT, MPI_Scan, MPI_Iscan, outbox, inbox, 6, MPI_INT, MPI_BOR, WORLD);
    BOTH("exscan", 6 * INT, MPI_Exscan, MPI_Iexscan, outbox, inbox, 6, MPI_INT, MPI_BOR, WORLD);
    BOTH("allgather", 2 * INT, MPI_Allgather, MPI_Iallgather, outbox, 2, MPI_INT, inbox, 2, MPI_INT,
         WORLD);
    BOTH("allgatherv", own * INT, MPI_Allgatherv, MPI_Iallgatherv, outbox, own, MPI_INT, inbox,
         counts, places, MPI_INT, WORLD);
    BOTH("alltoall", 6 * INT, MPI_Alltoall, MPI_Ialltoall, outbox, 2, MPI_INT, inbox, 2, MPI_INT,
         WORLD);
    BOTH("alltoallv", 10 * INT, MPI_Alltoallv, MPI_Ialltoallv, outbox, counts, places, MPI_INT,
         inbox, from_each, places, MPI_INT, WORLD);
    BOTH("alltoallw", 2 * 1 + 3 * 2 + 5 * 8, MPI_Alltoallw, MPI_Ialltoallw, outbox, counts, places,
         types, inbox, from_each, places, own_types, WORLD);
    BOTH("reduce_scatter", 10 * INT, MPI_Reduce_scatter, MPI_Ireduce_scatter, outbox, inbox, counts,
         MPI_INT, MPI_BOR, WORLD);
    BOTH("reduce_scatter_block", 6 * INT, MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block,
         outbox, inbox, 2, MPI_INT, MPI_BOR, WORLD);
}

static void in_place(void)
{
    begin("allgatherv_in_place");
    MPI_Allgatherv(MPI_IN_PLACE, RUBBISH, NO_TYPE, inbox, counts, places, MPI_INT, WORLD);
    end_having(counts[rank] * INT, 10 * INT);
    begin("alltoall_in_place");
    MPI_Alltoall(MPI_IN_PLACE, RUBBISH, NO_TYPE, inbox, 2, MPI_INT, WORLD);
    end_having(6 * INT, 6 * INT);
    begin("gather_in_place");
    MPI_Gather(ROOTS(MPI_IN_PLACE, outbox), ROOTS(RUBBISH, 2), ROOTS(NO_TYPE, MPI_INT), inbox, 2,
               MPI_INT, ROOT, WORLD);
    end_having(2 * INT, ROOTS(6 * INT, 0));
    begin("scatter_in_place");
    MPI_Scatter(outbox, 2, MPI_INT, ROOTS(MPI_IN_PLACE, inbox), ROOTS(RUBBISH, 2),
                ROOTS(NO_TYPE, MPI_INT), ROOT, WORLD);
    end_having(ROOTS(6 * INT, 0), 2 * INT);
}

/* Ranks 0 and 1 are one group, and rank 2 the other. */
static void between_groups(void)
{
    MPI_Comm own;
    MPI_Comm both;
    MPI_Comm_split(WORLD, rank / 2, rank, &own);
    MPI_Intercomm_create(own, 0, WORLD, rank < 2 ? 2 : 0, 0, &both);
    int zero = (const int[]){MPI_ROOT, MPI_PROC_NULL, 0}[rank];
    BOTH("inter_bcast", rank ? 0 : 6 * INT, MPI_Bcast, MPI_Ibcast, rank ? inbox : outbox, 6,
         MPI_INT, zero, both);
    BOTH("inter_gather", rank < 2 ? 3 * INT : 0, MPI_Gather, MPI_Igather, outbox, 3, MPI_INT, inbox,
         3, MPI_INT, rank < 2 ? 0 : MPI_ROOT, both);
    BOTH("inter_allgather", 3 * INT, MPI_Allgather, MPI_Iallgather, outbox, 3, MPI_INT, inbox, 3,
         MPI_INT, both);
}

static void with_neighbors(void)
{
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){RANKS}, (int[]){0}, 0, &line);
    BOTH("line_allgather", 3 * INT, MPI_Neighbor_allgather, MPI_Ineighbor_allgather, outbox, 3,
         MPI_INT, inbox, 3, MPI_INT, line);
    BOTH("line_alltoallv", ((rank > 0) * 2 + (rank < 2) * 3) * INT, MPI_Neighbor_alltoallv,
         MPI_Ineighbor_alltoallv, outbox, counts, places, MPI_INT, inbox, (int[]){3, 2}, places,
         MPI_INT, line);

    MPI_Comm star;
    MPI_Graph_create(WORLD, RANKS, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, 0, &star);
    BOTH("star_alltoall", (rank ? 3 : 6) * INT, MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall,
         outbox, 3, MPI_INT, inbox, 3, MPI_INT, star);

    MPI_Comm inward;
    MPI_Dist_graph_create_adjacent(WORLD, rank ? 0 : 2, (int[]){1, 2}, counts, rank ? 1 : 0,
                                   (int[]){0}, counts, MPI_INFO_NULL, 0, &inward);
    BOTH("inward_allgatherv", rank ? counts[rank] * INT : 0, MPI_Neighbor_allgatherv,
         MPI_Ineighbor_allgatherv, outbox, counts[rank], MPI_INT, inbox, counts + 1, places,
         MPI_INT, inward);
}

#if MPI_VERSION >= 4
static void version_4(void)
{
    BOTH("large_allgatherv", counts[rank] * INT, MPI_Allgatherv_c, MPI_Iallgatherv_c, outbox,
         counts[rank], MPI_INT, inbox, (MPI_Count[]){2, 3, 5}, (MPI_Aint[]){0, 40, 80}, MPI_INT,
         WORLD);
    MPI_Request request;
    begin("persistent_allgather");
    MPI_Allgather_init(outbox, 2, MPI_INT, inbox, 2, MPI_INT, WORLD, MPI_INFO_NULL, &request);
    for (int i = 0; i < 3; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    end_having(INT * 3 * 2, INT * 3 * 6);
}
#endif

/* The library does this with messages and collectives of its own. */
static void file(void)
{
    MPI_File shared;
    begin("file");
    MPI_File_open(WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &shared);
    MPI_File_write_at_all(shared, 40L * rank, outbox, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&shared);
    end(0);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    begin_cases();
    rooted();
    of_all();
    in_place();
    between_groups();
    with_neighbors();
#if MPI_VERSION >= 4
    version_4();
#endif
    file();
    return MPI_Finalize();
}
