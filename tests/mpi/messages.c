/* Every way of getting a message from one of three ranks to the next. See cases.h. */
#include <pthread.h>

#include "cases.h"

enum { ROOM = 100, MANY = 2000, THREADS = 3, ROUNDS = 30000 };

/* Each rank sends another amount, and less than there is room for. */
static int amount(void)
{
    return 10 + rank;
}

static void blocking(void)
{
    static char attached[4096];
    MPI_Buffer_attach(attached, sizeof(attached));
    begin("recv");
    MPI_Bsend(outbox, amount(), MPI_INT, next, 0, WORLD);
    MPI_Recv(inbox, ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    end(amount() * INT);

    MPI_Status status;
    int count;
    begin("sendrecv");
    MPI_Sendrecv(outbox, amount(), MPI_INT, next, 7, inbox, ROOM, MPI_INT, previous, 7, WORLD,
                 &status);
    end(amount() * INT);
    MPI_Get_count(&status, MPI_INT, &count);
    if (status.MPI_SOURCE != previous || status.MPI_TAG != 7 || count != 10 + previous)
        MPI_Abort(WORLD, 1);

    begin("replace");
    MPI_Sendrecv_replace(outbox, 5, MPI_INT, next, 0, previous, 0, WORLD, MPI_STATUS_IGNORE);
    end_having(5 * INT, 5 * INT);

    MPI_Datatype strided;
    MPI_Type_vector(4, 2, 5, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    begin("strided");
    MPI_Sendrecv(outbox, 2, strided, next, 0, inbox, 3, strided, previous, 0, WORLD, &status);
    end(16 * INT);

    MPI_Message message;
    MPI_Request request;
    begin("matched");
    MPI_Bsend(outbox, amount(), MPI_INT, next, 0, WORLD);
    MPI_Bsend(outbox, 1, MPI_INT, next, 1, WORLD);
    MPI_Mprobe(previous, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(inbox, ROOM, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Mprobe(previous, 1, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(inbox + ROOM, ROOM, MPI_INT, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    end((amount() + 1) * INT);
}

enum completion { WAIT, TEST, WAITALL, TESTALL, WAITANY, TESTANY, WAITSOME, TESTSOME, COMPLETIONS };

static void complete(enum completion how, int count, MPI_Request requests[], MPI_Status *statuses)
{
    static int indices[2 * MANY + 1];
    MPI_Status *status = statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses;
    int flag = 0;
    int done = 0;
    for (int i = 0; i < count && how == WAIT; i++)
        MPI_Wait(&requests[i], status);
    for (int i = 0; i < count && how == TEST; i += flag)
        MPI_Test(&requests[i], &flag, status);
    if (how == WAITALL)
        MPI_Waitall(count, requests, statuses);
    while (how == TESTALL && !flag)
        MPI_Testall(count, requests, &flag, statuses);
    while (how == WAITANY && done != MPI_UNDEFINED)
        MPI_Waitany(count, requests, &done, status);
    while (how == TESTANY && !(flag && done == MPI_UNDEFINED))
        MPI_Testany(count, requests, &done, &flag, status);
    while (how == WAITSOME && done != MPI_UNDEFINED)
        MPI_Waitsome(count, requests, &done, indices, statuses);
    while (how == TESTSOME && done != MPI_UNDEFINED)
        MPI_Testsome(count, requests, &done, indices, statuses);
}

static void exchange(enum completion how, int pairs, MPI_Status *statuses)
{
    static MPI_Request requests[2 * MANY + 1];
    static char name[32];
    snprintf(name, sizeof(name), "way%d.%d.%d", how, pairs, statuses == MPI_STATUSES_IGNORE);
    begin(name);
    size_t sent = 0;
    MPI_Request *request = requests;
    *request++ = MPI_REQUEST_NULL;
    for (int i = 0; i < pairs; i++) {
        int count = 1 + (i + rank) % 3;
        MPI_Issend(outbox, count, MPI_INT, next, i, WORLD, request++);
        MPI_Irecv(&inbox[4 * (size_t)i], 4, MPI_INT, previous, i, WORLD, request++);
        sent += count * INT;
    }
    complete(how, 2 * pairs + 1, requests, statuses);
    end(sent);
}

static void persistent(void)
{
    MPI_Request requests[2];
    for (enum completion how = 0; how < COMPLETIONS; how++) {
        char name[32];
        snprintf(name, sizeof(name), "persistent%d", how);
        begin(name);
        MPI_Recv_init(inbox, ROOM, MPI_INT, previous, 0, WORLD, &requests[0]);
        (how % 2 ? MPI_Send_init : MPI_Bsend_init)(outbox, amount(), MPI_INT, next, 0, WORLD,
                                                   &requests[1]);
        complete(how, 2, requests, MPI_STATUSES_IGNORE);
        MPI_Startall(2, requests);
        complete(how, 2, requests, MPI_STATUSES_IGNORE);
        MPI_Start(&requests[1]);
        MPI_Start(&requests[0]);
        complete(how, 2, requests, MPI_STATUSES_IGNORE);
        complete(how, 2, requests, MPI_STATUSES_IGNORE);
        MPI_Request_free(&requests[0]);
        MPI_Request_free(&requests[1]);
        end_having(2 * INT * amount(), 2 * INT * (10 + previous));
    }

    /* Started again before the last message has left. */
    static char attached[5 * sizeof(outbox)];
    void *old;
    int size;
    MPI_Buffer_detach(&old, &size);
    MPI_Buffer_attach(attached, sizeof(attached));
    begin("restarted");
    MPI_Bsend_init(outbox, BOX, MPI_INT, next, 0, WORLD, requests);
    for (int i = 0; i < 4; i++) {
        MPI_Start(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < 4; i++)
        MPI_Recv(inbox, BOX, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
    end_having(4 * sizeof(outbox), 4 * sizeof(inbox));
}

static void nothing_moves(void)
{
    MPI_Request requests[2];
    begin("nobody");
    MPI_Send(outbox, ROOM, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(inbox, ROOM, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(inbox, ROOM, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    MPI_Isend(outbox, ROOM, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    end(0);

    begin("cancelled");
    for (int i = 0; i < 2; i++) {
        MPI_Irecv(inbox, ROOM, MPI_INT, previous, 99, WORLD, &requests[i]);
        MPI_Cancel(&requests[i]);
    }
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[1]);
    end(0);

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    begin("refused");
    if (MPI_Send(outbox, 1, MPI_DATATYPE_NULL, next, 0, WORLD) == MPI_SUCCESS ||
        MPI_Send(outbox, 1, MPI_INT, RANKS, 0, WORLD) == MPI_SUCCESS ||
        MPI_Waitall(2, NULL, MPI_STATUSES_IGNORE) == MPI_SUCCESS)
        MPI_Abort(WORLD, 1);
    end(0);

    /* The first receive is whole, and the second is too small. */
    begin("truncated");
    MPI_Bsend(outbox, 3, MPI_INT, next, 0, WORLD);
    MPI_Bsend(outbox, 9, MPI_INT, next, 1, WORLD);
    MPI_Probe(previous, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(inbox, ROOM, MPI_INT, previous, 0, WORLD, &requests[0]);
    MPI_Irecv(inbox + ROOM, 1, MPI_INT, previous, 1, WORLD, &requests[1]);
    for (int flag = 0; MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE) == MPI_SUCCESS;) {
        if (flag)
            MPI_Abort(WORLD, 1);
    }
    end_having(12 * INT, 3 * INT);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void freed(void)
{
    MPI_Request request;
    begin("freed");
    MPI_Irecv(inbox, ROOM, MPI_INT, previous, 0, WORLD, &request);
    MPI_Send(outbox, amount(), MPI_INT, next, 0, WORLD);
    for (int flag = 0; !flag;)
        MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    end(amount() * INT);

    begin("abandoned");
    MPI_Irecv(inbox, ROOM, MPI_INT, previous, 0, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Barrier(WORLD);
    MPI_Ssend(outbox, 1, MPI_INT, next, 0, WORLD);
    MPI_Barrier(WORLD);
    end_not_knowing(INT);
}

static void one_sided(void)
{
    int *exposed;
    MPI_Win window;
    MPI_Win_allocate(sizeof(outbox), INT, MPI_INFO_NULL, WORLD, &exposed, &window);
    memset(exposed, 1, sizeof(outbox));
    begin("window");
    MPI_Win_fence(0, window);
    MPI_Put(outbox, 3, MPI_INT, next, 0, 3, MPI_INT, window);
    MPI_Get(inbox, 5, MPI_INT, next, 10, 5, MPI_INT, window);
    MPI_Accumulate(outbox, 7, MPI_INT, next, 20, 7, MPI_INT, MPI_SUM, window);
    MPI_Get_accumulate(outbox, 2, MPI_INT, inbox + 10, 2, MPI_INT, next, 30, 2, MPI_INT, MPI_SUM,
                       window);
    MPI_Get_accumulate(NULL, 4, MPI_INT, inbox + 20, 4, MPI_INT, next, 40, 4, MPI_INT, MPI_NO_OP,
                       window);
    MPI_Fetch_and_op(outbox, inbox + 30, MPI_INT, next, 50, MPI_SUM, window);
    MPI_Win_fence(0, window);
    end(13 * INT);
    MPI_Win_free(&window);
}

#if MPI_VERSION >= 4
static void version_4(void)
{
    MPI_Request requests[2];
    begin("large");
    MPI_Irecv_c(inbox, ROOM, MPI_INT, previous, 0, WORLD, requests);
    MPI_Send_c(outbox, amount(), MPI_INT, next, 0, WORLD);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    end(amount() * INT);

    begin("isendrecv");
    MPI_Isendrecv(outbox, amount(), MPI_INT, next, 0, inbox, ROOM, MPI_INT, previous, 0, WORLD,
                  requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    end_not_knowing(amount() * INT);

    begin("partitioned");
    MPI_Psend_init(outbox, 2, 6, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(inbox, 3, 4, MPI_INT, previous, 0, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready_range(0, 1, requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    end(12 * INT);
}
#endif

/* The threads' requests come from one pool, so each handle is now a send's and now a receive's. */
static void *talk_to_self(void *box)
{
    int tag = (int)((int *)box - inbox);
    REGION_BEGIN("threads");
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request requests[2];
        MPI_Issend(outbox, 3, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[0]);
        MPI_Irecv(box, ROOM, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    REGION_END("threads");
    printf("%d|/threads|%zu|%zu\n", rank, 3 * INT * ROUNDS, 3 * INT * ROUNDS);
    return NULL;
}

int main(void)
{
    static MPI_Status statuses[2 * MANY + 1];
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    begin_cases();
    blocking();
    for (enum completion how = 0; how < COMPLETIONS; how++) {
        exchange(how, 3, statuses);
        exchange(how, 3, MPI_STATUSES_IGNORE);
        exchange(how, how == WAITALL ? MANY : 40, MPI_STATUSES_IGNORE);
    }
    persistent();
    nothing_moves();
    freed();
    one_sided();
#if MPI_VERSION >= 4
    version_4();
#endif
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, talk_to_self, &inbox[i * ROOM]);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return MPI_Finalize();
}
