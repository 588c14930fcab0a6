/* Each new thread starts its counters before it runs the program's code. */
#include <errno.h>
#include <pthread.h>
#include <threads.h>

#include "base/clock.h"
#include "base/system_call.h"
#include "preload/hooks.h"
#include "preload/next.h"
#include "runtime/process.h"
#include "runtime/thread.h"

enum { PATIENCE_MS = 500 };

struct handover {
    struct pool_link link;
    uint64_t index;
    union {
        void *(*posix)(void *);
        thrd_start_t c11;
    } routine;
    void *argument;
};

static struct pool spare;

static struct handover *take_handover(void)
{
    struct pool_link *link = pool_take(&spare);
    return link ? CONTAINER_OF(link, struct handover, link)
                : arena_try_alloc(&process.lasting, sizeof(struct handover));
}

/* Takes the page fault now, and not in the region that creates the first thread. */
void threads_prepare(void)
{
    struct handover *handover = take_handover();
    if (handover)
        pool_give(&spare, &handover->link);
}

static void count_as_starting(const struct handover *handover, int change)
{
    struct store_header *header = handover->index == NEXT_INDEX ? NULL : process.own->store.header;
    if (header)
        __atomic_add_fetch(&header->threads_starting, change, __ATOMIC_RELAXED);
}

static void take_back(struct handover *handover)
{
    count_as_starting(handover, -1);
    pool_give(&spare, &handover->link);
}

/* Returns NULL if the new thread is not to be measured. */
static struct handover *prepare_handover(void *argument)
{
    int saved_errno = errno;
    struct handover *handover = NULL;
    /* Libraries may be loaded here, as creating a thread calls malloc() in any case. */
    bool measured = process_prepare(true);
    if (measured)
        thread_restart_if_forked();
    if (measured || process_is_preparing())
        handover = take_handover();
    if (handover) {
        handover->index = measured ? thread_take_index() : NEXT_INDEX;
        handover->argument = argument;
        count_as_starting(handover, 1);
    }
    errno = saved_errno;
    return handover;
}

static struct handover receive(struct handover *handover)
{
    struct handover received = *handover;
    pool_give(&spare, &handover->link);
    /* An allocator may start its thread when our own dlopen() first calls it. */
    for (int waited = 0; process_is_preparing() && waited < PATIENCE_MS; waited++)
        system_call_sleep(NS_PER_SECOND / 1000);
    thread_start(received.index, false);
    count_as_starting(&received, -1);
    return received;
}

static void *start_posix_thread(void *handover)
{
    struct handover received = receive(handover);
    return received.routine.posix(received.argument);
}

static int start_c11_thread(void *handover)
{
    struct handover received = receive(handover);
    return received.routine.c11(received.argument);
}

EXPORT int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes,
                          void *(*routine)(void *), void *restrict argument)
{
    struct handover *handover = prepare_handover(argument);
    if (!handover)
        return NEXT(pthread_create)(thread, attributes, routine, argument);
    handover->routine.posix = routine;
    int error = NEXT(pthread_create)(thread, attributes, start_posix_thread, handover);
    if (error)
        take_back(handover);
    return error;
}

EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    struct handover *handover = prepare_handover(argument);
    if (!handover)
        return NEXT(thrd_create)(thread, routine, argument);
    handover->routine.c11 = routine;
    int status = NEXT(thrd_create)(thread, start_c11_thread, handover);
    if (status != thrd_success)
        take_back(handover);
    return status;
}
