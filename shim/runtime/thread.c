#include "runtime/thread.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "runtime/checkpoint.h"
#include "runtime/open_path.h"
#include "runtime/pause.h"
#include "runtime/process.h"
#include "runtime/signal_stack.h"

/* Stand-ins, so that a marker has only the gate to test. Nothing writes to them. */
static const struct thread unstarted = {.gate = GATE_UNSTARTED};
static const struct thread shut = {.gate = GATE_SHUT};
static const struct thread ended = {.gate = GATE_ENDED};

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
    return __atomic_add_fetch(&process.image->threads_created, 1, __ATOMIC_RELAXED);
}

static struct thread *thread_allocate(struct image *image, const struct schedule *schedule)
{
    struct pool_link *spare = pool_take(&image->spare_threads);
    struct thread *thread = spare ? CONTAINER_OF(spare, struct thread, spare) : NULL;
    if (thread && thread->counters.software.schedule == schedule)
        return thread;
    thread = arena_try_alloc(&image->arena, sizeof(*thread));
    return thread && counters_init(&thread->counters, &image->arena, schedule) ? thread : NULL;
}

static void thread_reset(struct thread *thread, struct thread_record *record)
{
    const struct counters *counters = &thread->counters;
    thread->open_gate = hardware_has_groups(&counters->hardware) ? GATE_HARDWARE : GATE_FAST;
    if (!clock_uses_cpu_ticks)
        thread->open_gate = GATE_SLOW;
    thread->gate = thread->open_gate;
    STORE(thread->paused_ticks, 0);
    thread->next_errand = 0;
    thread->has_marked = false;
    thread->destructor_rounds = 0;
    thread->record = record;
    thread->tree.setting = (struct tree_setting){.rows = &record->rows,
                                                 .arena = &process.image->arena,
                                                 .slot_count = record->schedule->slot_count,
                                                 .counted = counters->counted,
                                                 .discarded = counters->discarded};
}

static struct thread *thread_create(uint64_t index)
{
    struct image *image = process.image;
    const struct schedule *schedule = LOAD_ACQUIRE(process.schedule);
    struct thread_record *record = arena_try_alloc(&image->arena, sizeof(*record));
    struct thread *thread = record ? thread_allocate(image, schedule) : NULL;
    if (!thread)
        return NULL;
    pid_t tid = usage_own_tid();
    if (index == NEXT_INDEX)
        index = tid == getpid() ? 0 : thread_take_index();
    own_index = index;
    *record =
        (struct thread_record){.live = thread, .schedule = schedule, .index = index, .tid = tid};
    thread_reset(thread, record);

    int64_t now = clock_ticks();
    if (!tree_start(&thread->tree, now))
        return NULL;
    STORE(thread->stepped_out_at, now);
    counters_open(&thread->counters);
    record->older = LOAD(image->records);
    while (!__atomic_compare_exchange_n(&image->records, &record->older, record, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    __atomic_add_fetch(&image->threads_alive, 1, __ATOMIC_RELAXED);
    return thread;
}

void thread_stop(void)
{
    struct thread *thread = thread_self;
    if (thread->gate > GATE_ENDED)
        tree_repair(&thread->tree);
    else if (!gate_is_open(thread->gate))
        return;
    become(&ended);
    pause_begin(thread);
    struct thread_record *record = thread->record;
    usage_own_name(record->name);
    tree_finish(&thread->tree, thread->stepped_out_at - thread->paused_ticks);
    STORE_RELEASE(record->live, NULL);
    counters_close(&thread->counters);
    pool_give(&process.image->spare_threads, &thread->spare);
    __atomic_sub_fetch(&process.image->threads_alive, 1, __ATOMIC_RELAXED);
}

/* It asks to be called again until the last round, as other destructors may mark regions. */
static void at_thread_end(void *value)
{
    thread_restart_if_forked();
    struct thread *thread = thread_self;
    if (gate_is_open(thread->gate) && ++thread->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(end_key, value);
        return;
    }
    thread_stop();
    checkpoint_if_due();
    signal_stack_remove();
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
    if (thread_self->gate != GATE_UNSTARTED && thread_self != &ended)
        return;
    int saved_errno = errno;
    bool was_started = thread_self != &unstarted && thread_self != &ended;
    become(&shut);
    if (process_prepare(may_load_libraries)) {
        bool forked = process_restart_if_forked();
        struct thread *thread = thread_create(index);
        if (thread) {
            call_at_thread_end();
            signal_stack_install();
            open_path_resume(thread, forked && was_started);
            checkpoint_if_due();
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
    if (process.image && !LOAD(process.image->started)) {
        if (thread_self == &shut)
            become(&unstarted);
        thread_start(NEXT_INDEX, false);
    }
}

struct thread *thread_admit(uintptr_t frame)
{
    struct thread *thread = thread_self;
    if (thread->gate == GATE_UNSTARTED) {
        thread_start(NEXT_INDEX, false);
    } else if (thread->gate == GATE_ENDED && LOAD(process.image->threads_alive) == 0) {
        /* The last thread runs the exit handlers after its own end. */
        thread_start(own_index, false);
        if (gate_is_open(thread_self->gate))
            STORE(thread_self->record->without_root, true);
    } else if (thread->gate > GATE_ENDED) {
        /* Either a handler has interrupted a marker, and so runs below it, or one jumped out. */
        if (thread->gate == GATE_PAUSED || signal_stack_is_in_use() ||
            (frame < thread->gate && signal_handler_may_be_running())) {
            region_note(thread->tree.current, NOTE_DROPPED);
            return NULL;
        }
        tree_repair(&thread->tree);
        STORE(thread->stepped_out_at, 0);
        thread_leave_marker(thread, thread->open_gate);
    }
    return gate_is_open(thread_self->gate) ? thread_self : NULL;
}
