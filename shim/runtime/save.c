#include "runtime/save.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/signal_shield.h"
#include "counters/permission.h"
#include "results/csv_writer.h"
#include "results/format.h"
#include "runtime/calibration.h"
#include "runtime/pause.h"
#include "runtime/process.h"

enum { PATIENCE_MS = 60000, GRACE_MS = 200, COPY_ATTEMPTS = 3 };

struct saving {
    bool is_checkpoint;
    struct snapshot snapshot;
    struct counters_peek peek;
    struct csv_writer csv;
};

/* Adds what the thread had counted by the peek and has still not charged. Returns false if stale.
 */
static bool add_pending(const struct saving *saving, const struct thread *thread,
                        const struct region *current)
{
    const struct snapshot *snapshot = &saving->snapshot;
    struct tally tally = {saving->peek.unused_row, snapshot->rows[current->index].self.slots};
    for (size_t slot = 0; slot < snapshot->schedule->slot_count; slot++) {
        tally.counted[slot] = LOAD(thread->counters.counted[slot]);
        tally_advance(tally, slot, saving->peek.totals[slot]);
    }
    return LOAD(thread->tree.current) == current;
}

/* The thread may mark, end, or hand its state to another meanwhile; nothing makes it wait. */
static bool copy_rows(struct saving *saving, const struct thread_record *record)
{
    struct snapshot *snapshot = &saving->snapshot;
    for (int attempt = 1;; attempt++) {
        const struct thread *thread = LOAD_ACQUIRE(record->live);
        if (!thread)
            return snapshot_copy(snapshot, record->schedule, &record->rows, 0);
        const struct region *current = LOAD_ACQUIRE(thread->tree.current);
        int64_t paused = LOAD(thread->paused_ticks);
        int64_t now = LOAD(thread->stepped_out_at);
        bool running = now == 0;
        if (running)
            now = counters_peek(&thread->counters, record->tid, &saving->peek);
        if (!snapshot_copy(snapshot, record->schedule, &record->rows, now - paused))
            return false;
        bool is_own_region = current && current->index < snapshot->row_count &&
                             snapshot->rows[current->index].region == current;
        bool steady = !running || (is_own_region && add_pending(saving, thread, current));
        if (LOAD_ACQUIRE(record->live) && (steady || attempt >= COPY_ATTEMPTS))
            return true;
    }
}

static bool add_thread(struct saving *saving, const struct thread_record *record)
{
    if (!copy_rows(saving, record))
        return false;
    snapshot_total(&saving->snapshot, calibration_for(record));

    char name[THREAD_NAME_SIZE + 1] = "";
    struct row *root = saving->snapshot.rows;
    if (LOAD_ACQUIRE(record->live) && record->tid == usage_own_tid()) {
        usage_own_name(name);
        if (!saving->is_checkpoint)
            root->notes &= ~NOTE_BIT(NOTE_OPEN); /* it ends here, with the process */
    } else if (LOAD_ACQUIRE(record->live)) {
        usage_thread_name(record->tid, name, sizeof(name));
    }
    const struct csv_thread thread = {
        .index = record->index,
        .tid = record->tid,
        .name = name[0] || LOAD_ACQUIRE(record->live) ? name : record->name,
        .notes = (saving->is_checkpoint ? NOTE_BIT(NOTE_CHECKPOINT) : 0) |
                 (record->schedule != process.schedule ? NOTE_BIT(NOTE_EARLY) : 0),
        .without_root = LOAD(record->without_root),
    };
    csv_add_thread(&saving->csv, &thread, &saving->snapshot);
    return true;
}

static int64_t write_rows(void *context, struct arena *scratch, struct text *out)
{
    struct saving *saving = context;
    const struct thread_record *newest = LOAD_ACQUIRE(process.image->records);
    size_t count = 0;
    size_t slot_count = 0;
    for (const struct thread_record *record = newest; record; record = record->older) {
        count++;
        if (record->schedule->slot_count > slot_count)
            slot_count = record->schedule->slot_count;
    }
    const struct thread_record **records =
        arena_try_alloc(scratch, count * sizeof(struct thread_record *));
    saving->snapshot = (struct snapshot){.arena = scratch, .ns_per_tick = clock_ns_per_tick()};
    saving->peek = (struct counters_peek){
        .totals = arena_try_alloc(scratch, slot_count * sizeof(uint64_t)),
        .unused_row = arena_try_alloc(scratch, slot_count * sizeof(uint64_t)),
        .buffer = arena_try_alloc(scratch, USAGE_BUFFER_SIZE),
    };
    if (!records || !saving->peek.totals || !saving->peek.unused_row || !saving->peek.buffer ||
        !csv_begin(&saving->csv, scratch, out, &process.subject))
        return -ENOMEM;

    for (size_t i = count; i > 0; newest = newest->older)
        records[--i] = newest;
    for (size_t i = 0; i < count; i++) {
        if (!add_thread(saving, records[i]))
            return -ENOMEM;
    }
    return (int64_t)saving->csv.row_count;
}

static void save(const char *how, bool holds_files)
{
    struct saving saving = {.is_checkpoint = !how};
    const struct result_request request = {
        .subject = &process.subject,
        .state = {.state = how ? RESULT_STATE_FINAL : RESULT_STATE_CHECKPOINT, .ended = how},
        .write_rows = write_rows,
        .context = &saving,
        .holds_files = holds_files,
    };
    result_file_write(&process.image->file, &request);
}

void save_checkpoint(void)
{
    /* A held file has no draft, so a checkpoint could run into the final result. */
    if (!LOAD(process.image->file.superseded) && !LOAD(process.image->file.is_held))
        save(NULL, false);
}

/*
 * Two threads may end the process at once. The second would cut the first's write short, or change
 * the status, so it sleeps until the first has ended the process. The write takes no lock and no
 * signal; should the process outlive it all the same, the second goes ahead.
 */
static bool become_final_writer(struct image *image)
{
    const struct timespec millisecond = {.tv_nsec = NS_PER_SECOND / 1000};
    int grace_ms = GRACE_MS;
    for (int waited = 0; waited < PATIENCE_MS; waited++) {
        pid_t writer = LOAD_ACQUIRE(image->final_writer);
        bool is_free = writer == 0 || writer == -usage_own_tid() || (writer < 0 && --grace_ms <= 0);
        if (is_free && __sync_bool_compare_and_swap(&image->final_writer, writer, usage_own_tid()))
            return true;
        syscall(SYS_nanosleep, &millisecond, NULL);
    }
    return false;
}

void save_final(const char *how)
{
    if (!process_has_result())
        return;
    int saved_errno = errno;
    struct image *image = process.image;
    struct signal_shield shield = signal_shield_raise();
    struct thread *thread = pause_self();
    if (become_final_writer(image)) {
        __atomic_store_n(&image->file.superseded, true, __ATOMIC_SEQ_CST);
        save(how, false);
        STORE_RELEASE(image->final_writer, -usage_own_tid());
    }
    resume_self(thread);
    signal_shield_lower(&shield);
    errno = saved_errno;
}

static void withdraw_final(struct image *image)
{
    if (__sync_bool_compare_and_swap(&image->final_writer, -usage_own_tid(), 0))
        STORE(image->file.superseded, false);
}

static void checkpoint_now(struct image *image, bool holds_files)
{
    int saved_errno = errno;
    struct thread *thread = pause_self();
    if (!__atomic_test_and_set(&image->checkpoint_under_way, __ATOMIC_ACQUIRE)) {
        if (!LOAD(image->file.superseded))
            save(NULL, holds_files);
        __atomic_clear(&image->checkpoint_under_way, __ATOMIC_RELEASE);
    }
    resume_self(thread);
    errno = saved_errno;
}

void save_retract_final(void)
{
    if (!process_has_result())
        return;
    withdraw_final(process.image);
    checkpoint_now(process.image, false);
}

void save_may_be_outlived(void)
{
    if (!process_has_result())
        return;
    STORE(process.image->checkpoint_due_ns, clock_ns(CLOCK_MONOTONIC) + NS_PER_SECOND);
    withdraw_final(process.image);
}

void save_before_sandbox(void)
{
    if (!process_has_result())
        return;
    permission_expect_new_filter();
    if (!LOAD(process.image->file.is_held))
        checkpoint_now(process.image, true);
}
