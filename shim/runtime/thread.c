#include "runtime/thread.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sandbox.h"
#include "runtime/handlers.h"
#include "runtime/open_path.h"
#include "runtime/own_store.h"
#include "runtime/pause.h"
#include "runtime/sampled_thread.h"

/* Stand-ins, so that a marker has only one word to test. Nothing writes to them. */
static const struct thread unstarted = {.marker_state = MARKER_UNSTARTED};
static const struct thread ignored = {.marker_state = MARKER_OFF};
static const struct thread ended = {.marker_state = MARKER_ENDED};

THREAD_LOCAL struct thread *thread_self = (struct thread *)&unstarted;
static THREAD_LOCAL uint64_t own_index;

static pthread_key_t end_key;
static bool has_end_key;

static void become(const struct thread *thread)
{
    SIGNAL_FENCE();
    thread_self = (struct thread *)thread;
    SIGNAL_FENCE();
}

uint64_t thread_take_index(void)
{
    return __atomic_add_fetch(&process.own->threads_created, 1, __ATOMIC_RELAXED);
}

static struct thread *thread_allocate(struct since_fork *own, const struct schedule *schedule)
{
    struct pool_link *spare = pool_take(&own->spare_threads);
    struct thread *thread = spare ? CONTAINER_OF(spare, struct thread, spare) : NULL;
    if (!thread || thread->counters.software.schedule != schedule) {
        thread = arena_try_alloc(&own->arena, sizeof(*thread));
        if (!thread || !counters_init(&thread->counters, &own->arena, schedule,
                                      own_store_alloc(counter_state_size(&schedule->layout))))
            return NULL;
        thread->arena.source = own_store_alloc;
    }
    if (!thread->record && (thread->record = own_store_alloc(sizeof(*thread->record))))
        store_add_thread(&own->store, thread->record);
    return thread->record ? thread : NULL;
}

static void thread_reset(struct thread *thread, const struct schedule *schedule)
{
    const struct counters *counters = &thread->counters;
    thread->ready_state = hardware_has_groups(&counters->hardware) ? MARKER_HARDWARE : MARKER_FAST;
    if (!clock_uses_cpu_ticks)
        thread->ready_state = MARKER_SLOW;
    thread->marker_state = thread->ready_state;
    thread->paused_ticks = 0;
    thread->has_marked = schedule == process.early_schedule; /* and so is not calibrated */
    thread->destructor_rounds = 0;
    thread->arena_at_start = arena_mark(&thread->arena);
    thread->tree.setting = (struct tree_setting){.rows = &thread->record->rows,
                                                 .arena = &thread->arena,
                                                 .slot_count = schedule->slot_count,
                                                 .has_histograms = schedule->plan->percentiles,
                                                 .counted = counters->counted,
                                                 .discarded = counters->discarded};
}

static void share_group(const struct group *group)
{
    const struct thread *thread = group->owner;
    client_share_group(&process.own->recorder, thread->record,
                       (size_t)(group - thread->counters.software.groups), group);
}

static struct thread *thread_create(uint64_t index)
{
    struct since_fork *own = process.own;
    const struct schedule *schedule = LOAD_ACQUIRE(process.schedule);
    struct thread *thread = own->store.header ? thread_allocate(own, schedule) : NULL;
    if (!thread)
        return NULL;
    /* The first thread has just looked. */
    if (LOAD(own->serials) > 0)
        sandbox_look_for_unseen_filter();
    pid_t tid = usage_own_tid();
    if (index == NEXT_INDEX)
        index = tid == own->pid ? 0 : thread_take_index();
    own_index = index;
    int64_t now = clock_ticks();
    struct thread_record *record = thread->record;
    const struct thread_record fresh = {.counters = thread->counters.software.state,
                                        .paused_at = now,
                                        .index = index,
                                        .started_at = now - own->store.header->start_ticks,
                                        .tid = tid,
                                        .is_early = schedule == process.early_schedule};
    /* Readers follow `older` at any time, and an assignment of the whole would zero it for a
     * moment. */
    const size_t kept = offsetof(struct thread_record, serial);
    memcpy((char *)record + kept, (const char *)&fresh + kept, sizeof(fresh) - kept);
    usage_own_name(record->name);
    thread_reset(thread, schedule);
    if (!tree_start(&thread->tree, now))
        return NULL;
    STORE_RELEASE(record->serial, __atomic_add_fetch(&own->serials, 1, __ATOMIC_RELAXED));
    if (!LOAD(group_opened))
        STORE(group_opened, share_group);
    counters_open(&thread->counters, thread);
    sampled_thread_start(thread);
    __atomic_add_fetch(&own->threads_alive, 1, __ATOMIC_RELAXED);
    return thread;
}

void thread_note_usage(struct thread *thread)
{
    usage_own_name(thread->record->name);
    thread->record->usage = usage_of_self_precisely();
    unsigned cpu;
    if (process.schedule->plan->has_socket_events && system_call(SYS_getcpu, &cpu) == 0)
        thread->record->cpu_plus_one = cpu + 1;
}

void thread_stop(void)
{
    struct thread *thread = thread_self;
    if (thread->marker_state > MARKER_ENDED)
        tree_repair(&thread->tree);
    else if (!marker_is_ready(thread->marker_state))
        return;
    become(&ended);
    pause_begin(thread);
    struct thread_record *record = thread->record;
    thread_note_usage(thread);
    tree_finish(&thread->tree, record->paused_at - thread->paused_ticks);
    STORE_RELEASE(record->has_ended, true);
    /* Where a filter has kept us from reading the counters, they stay for the recorder. */
    if (!counters_are_unread(&thread->counters)) {
        STORE_RELEASE(record->counters, NULL);
        counters_close(&thread->counters);
        sampled_thread_retire(thread);
    }
    __atomic_sub_fetch(&process.own->threads_alive, 1, __ATOMIC_RELAXED);
}

void thread_ignore_markers(void)
{
    if (!marker_is_ready(thread_self->marker_state))
        return;
    if (thread_self->has_marked || thread_self->tree.values)
        region_note(thread_self->tree.current, NOTE_SANDBOX);
    become(&ignored);
}

/* It asks to be called again until the last round, as other destructors may mark regions. */
static void at_thread_end(void *value)
{
    thread_restart_if_forked();
    struct thread *thread = thread_self;
    if (marker_is_ready(thread->marker_state) &&
        ++thread->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(end_key, value);
        return;
    }
    thread_stop();
}

static void call_at_thread_end(void)
{
    /* The first thread to come here is the only one yet. */
    if (!has_end_key)
        has_end_key = pthread_key_create(&end_key, at_thread_end) == 0;
    if (has_end_key)
        pthread_setspecific(end_key, &end_key);
}

void thread_start(uint64_t index, bool may_load_libraries)
{
    if (thread_self->marker_state != MARKER_UNSTARTED && thread_self != &ended)
        return;
    int saved_errno = errno;
    bool was_started = thread_self != &unstarted && thread_self != &ended;
    become(&ignored);
    if (process_prepare(may_load_libraries)) {
        bool forked = process_restart_if_forked();
        struct thread *thread = thread_create(index);
        if (thread) {
            call_at_thread_end();
            open_path_resume(thread, forked && was_started);
            pause_end(thread);
            become(thread);
        }
    } else if (!environ || process_is_preparing()) {
        become(&unstarted);
    }
    errno = saved_errno;
}

void thread_restart_if_forked(void)
{
    if (process.schedule && !LOAD(process.own->started)) {
        if (thread_self == &ignored)
            become(&unstarted);
        thread_start(NEXT_INDEX, false);
    }
}

struct thread *thread_admit(uintptr_t frame)
{
    struct thread *thread = thread_self;
    if (thread->marker_state == MARKER_UNSTARTED) {
        thread_start(NEXT_INDEX, false);
    } else if (thread->marker_state == MARKER_ENDED && LOAD(process.own->threads_alive) == 0) {
        /* The last thread runs the exit handlers after its own end. */
        thread_start(own_index, false);
        if (marker_is_ready(thread_self->marker_state))
            STORE(thread_self->record->without_root, true);
    } else if (thread->marker_state > MARKER_ENDED) {
        /* Either a handler has interrupted a marker, and so runs below it, or one jumped out. */
        if (thread->marker_state == MARKER_PAUSED || handler_stack_is_in_use() ||
            (frame < thread->marker_state && handler_may_be_running())) {
            region_note(thread->tree.current, NOTE_DROPPED);
            return NULL;
        }
        tree_repair(&thread->tree);
        STORE(thread->record->paused_at, 0);
        thread_leave_marker(thread, thread->ready_state);
    }
    return marker_is_ready(thread_self->marker_state) ? thread_self : NULL;
}
