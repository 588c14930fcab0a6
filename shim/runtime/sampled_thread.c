#include "runtime/sampled_thread.h"

#include <errno.h>

#include "results/format.h"
#include "runtime/folding.h"
#include "runtime/own_store.h"

/* Past so many ended threads, the recorder is taken to be stuck, and is not waited for. */
enum { MOST_AWAITING = 1024 };

static void tell_of_unsampled_thread(int error)
{
    struct since_fork *own = process.own;
    if (__atomic_test_and_set(&own->has_unsampled_thread, __ATOMIC_RELAXED))
        return;
    char buffer[256];
    struct text reason = TEXT_IN(buffer);
    if (error == ENOMEM)
        text_add(&reason, "there was no locked memory for their rings; raise 'ulimit -l' or "
                          "kernel.perf_event_mlock_kb");
    else if (error == EBUSY)
        text_add(&reason, SAMPLER_IS_CROWDED_OUT);
    else if (error == ENOTCONN)
        text_add(&reason, "the recorder was out of reach, or too far behind");
    else
        TEXT_ADD(&reason, "perf_event_open failed (", text_of_errno(error), ")");
    store_add_omission(&own->store, RESULT_UNSAMPLED, text_string(&reason));
}

/* Returns 0 or an errno. */
static int start(struct thread *thread, const struct schedule *schedule)
{
    struct since_fork *own = process.own;
    struct sample_ring *ring = &thread->samples;
    if (!client_has_joined(&own->recorder))
        return ENOTCONN;
    uint32_t rate = schedule->sampler.rate;
    size_t most_notes = sample_log_capacity(sample_ring_size(rate, 0));
    if (!ring->log)
        ring->log = own_store_alloc(sizeof(*ring->log) + most_notes * sizeof(*ring->log->notes));
    int fds[SAMPLE_RING_MOST_FDS];
    int count = ring->log ? sample_ring_open(ring, schedule,
                                             sample_ring_size(rate, LOAD(own->sample_rings)), fds)
                          : -ENOSPC;
    if (count < 0)
        return -count;
    STORE(thread->record->samples, ring->log);
    bool is_shared = client_share_samples(&own->recorder, thread->record, fds, (size_t)count);
    sample_ring_keep_wire(ring, fds, (size_t)count);
    if (!is_shared) {
        sample_ring_close(ring);
        return ENOTCONN;
    }
    __atomic_add_fetch(&own->sample_rings, 1, __ATOMIC_RELAXED);
    software_watch_samples(&thread->counters.software, ring);
    return 0;
}

void sampled_thread_start(struct thread *thread)
{
    const struct schedule *schedule = thread->counters.software.schedule;
    int error = schedule->sampler.encoding_count ? start(thread, schedule) : 0;
    if (error)
        tell_of_unsampled_thread(error);
}

/* The process unmaps last, as the kernel gives locked memory back to whoever does. */
static void retire_those_released(struct since_fork *own)
{
    struct pool_link *waiting = NULL;
    size_t waiting_count = 0;
    for (struct pool_link *link; (link = pool_take(&own->threads_awaiting_recorder));) {
        struct thread *thread = CONTAINER_OF(link, struct thread, spare);
        struct sample_ring *ring = &thread->samples;
        if (LOAD_ACQUIRE(ring->log->released_serial) != thread->record->serial &&
            ++waiting_count < MOST_AWAITING) {
            link->next = waiting;
            waiting = link;
            continue;
        }
        sample_ring_close(ring);
        __atomic_sub_fetch(&own->sample_rings, 1, __ATOMIC_RELAXED);
        folding_retire(thread);
    }
    for (struct pool_link *next; waiting; waiting = next) {
        next = waiting->next;
        pool_give(&own->threads_awaiting_recorder, waiting);
    }
}

void sampled_thread_retire(struct thread *thread)
{
    struct since_fork *own = process.own;
    struct sample_ring *ring = &thread->samples;
    if (LOAD(own->threads_awaiting_recorder.top))
        retire_those_released(own);
    if (!ring->page) {
        folding_retire(thread);
        return;
    }
    descriptor_close(&ring->wire);
    pool_give(&own->threads_awaiting_recorder, &thread->spare);
}
