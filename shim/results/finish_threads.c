#include "results/finish_threads.h"

#include <sys/param.h>

#include "base/clock.h"
#include "counters/peek.h"
#include "results/function_notes.h"
#include "results/thread_rows.h"

enum { COPY_ATTEMPTS = 3 };

struct walk {
    struct finish *finish;
    struct csv_writer *writer;
    double ns_per_tick;
    const struct marker_cost *costs[2];
    struct slot_layout early_layout;
    struct hash_table omitted_functions;
    size_t rows_left; /* of those that could fit in the store */
    struct unseen_search unseen;
    bool is_unseen_known;
};

/* One thread on its way. */
struct visit {
    const struct thread_record *original;
    struct thread_record thread; /* a copy */
    struct snapshot snapshot;
    struct counter_state *state; /* a copy; NULL if the rows need nothing added */
    struct outside_usage seen;
    struct peek peek;
};

static bool ends_the_process(const struct finish *finish, const struct thread_record *thread)
{
    return finish->ending.kind != ENDING_NONE && finish->header.ending.kind != ENDING_NONE &&
           !thread->has_ended && thread->tid == finish->header.ending_tid;
}

/* Reads what the thread has counted since its last marker. */
static bool peek_at(struct walk *walk, struct visit *visit)
{
    struct finish *finish = walk->finish;
    const struct thread_record *thread = &visit->thread;
    const struct slot_layout *layout = visit->snapshot.layout;
    struct counter_state *state = store_view_copy(finish->store, finish->arena, thread->counters, 1,
                                                  counter_state_size(layout));
    if (!state)
        return false;
    struct counter_arrays arrays = counter_state_arrays(state, layout);
    bool has_told = ends_the_process(finish, thread) && thread->usage.cpu_ns > 0;
    bool is_current = (thread->paused_at || (has_told && finish->has_left)) &&
                      !arrays.counted[SLOT_GROUPS_FORBIDDEN];
    if (!is_current || !has_told)
        finish->observer->observe_thread(finish->observer, visit->original, thread, arrays.leaders,
                                         layout->group_count, &visit->seen);
    if (has_told && (!visit->seen.is_known || visit->seen.is_stale))
        visit->seen = (struct outside_usage){thread->usage, .is_known = true};
    if (is_current)
        return true;
    visit->state = state;
    visit->peek = peek_counters(layout, state, &visit->seen,
                                thread->has_ended ? thread->paused_at : finish->died_at,
                                arena_alloc(finish->arena, layout->slot_count * sizeof(uint64_t)));
    return true;
}

/* Whatever the counters hold and no row does belongs to the innermost region. */
static void add_pending(struct walk *walk, struct visit *visit)
{
    const struct snapshot *snapshot = &visit->snapshot;
    const struct slot_layout *layout = snapshot->layout;
    struct counter_arrays peeked = counter_state_arrays(visit->state, layout);
    /* The thread may have paused since the peek. */
    struct counter_state *since =
        store_view_copy(walk->finish->store, snapshot->arena, visit->thread.counters, 1,
                        counter_state_size(layout));
    uint64_t *charged = counter_state_arrays(since ? since : visit->state, layout).discarded;
    for (const struct row *row = snapshot->rows; row < snapshot->rows + snapshot->row_count;
         row++) {
        for (size_t slot = 0; slot < layout->slot_count; slot++)
            charged[slot] += row->self.slots[slot];
    }
    struct tally tally = {charged, snapshot->innermost->self.slots};
    for (size_t slot = 0; slot < layout->slot_count; slot++)
        tally_advance(tally, slot, peeked.counted[slot]);
    /* Counts that markers could not read may be any region's. */
    tally.row[SLOT_USAGE_FORBIDDEN] += peeked.counted[SLOT_USAGE_FORBIDDEN];
    tally.row[SLOT_GROUPS_FORBIDDEN] += peeked.counted[SLOT_GROUPS_FORBIDDEN];
}

/* The thread's own total does not depend on which region got what. */
static void settle_own_row(const struct finish *finish, struct visit *visit)
{
    struct row *own = visit->snapshot.rows;
    if (ends_the_process(finish, &visit->thread))
        own->notes &= ~NOTE_BIT(NOTE_OPEN);
    if (!visit->state)
        return;
    bool is_only_row = visit->snapshot.row_count == 1;
    if (visit->seen.is_known || visit->peek.has_read_groups)
        own->total.slots[SLOT_USAGE_FORBIDDEN] = 0;
    if (visit->peek.has_read_groups)
        own->total.slots[SLOT_GROUPS_FORBIDDEN] = 0;
    if (is_only_row)
        own->self.slots = own->total.slots;
}

static bool copy_thread(struct walk *walk, struct visit *visit)
{
    struct finish *finish = walk->finish;
    const struct thread_record *thread = &visit->thread;
    visit->snapshot =
        (struct snapshot){.arena = finish->arena,
                          .layout = thread->is_early ? &walk->early_layout : &finish->header.layout,
                          .ns_per_tick = walk->ns_per_tick,
                          .lacks_values = thread->rows.lacks_values};
    if (thread->counters && !peek_at(walk, visit))
        return false;
    int64_t now = visit->state        ? visit->peek.now
                  : thread->paused_at ? thread->paused_at
                                      : finish->died_at;
    if (!snapshot_copy(&visit->snapshot, finish->store, thread->rows.newest,
                       now - thread->paused_ticks, walk->rows_left))
        return false;
    if (visit->state)
        add_pending(walk, visit);
    return true;
}

static void write_thread(struct walk *walk, struct visit *visit)
{
    struct finish *finish = walk->finish;
    struct thread_record *thread = &visit->thread;
    const struct outside_usage *seen = &visit->seen;
    walk->rows_left -= visit->snapshot.row_count;
    walk->unseen.measured_count += MAX(visit->snapshot.rows->folded_threads, 1);
    /* What a sandbox kept an ended thread from reading is left among the unseen. */
    if (!thread->counters || (thread->has_ended && thread->usage.cpu_ns >= 0)) {
        usage_add(&walk->unseen.left, thread->usage, -1);
    } else {
        usage_add(&walk->unseen.left, seen->usage, -1);
        walk->is_unseen_known &= seen->is_known && !seen->is_stale;
    }

    if (*seen->name && !(thread->has_ended && *thread->name))
        memcpy(thread->name, seen->name, sizeof(thread->name));
    thread->name[sizeof(thread->name) - 1] = '\0';
    if (seen->cpu_plus_one && !thread->has_ended)
        thread->cpu_plus_one = seen->cpu_plus_one;
    const struct marker_cost *costs =
        thread->is_early ? NULL : walk->costs[thread->user_reads != 0];
    snapshot_total(&visit->snapshot, costs);
    function_notes_add(&visit->snapshot, &walk->omitted_functions, costs);
    settle_own_row(finish, visit);
    note_set notes = (finish->ending.kind == ENDING_NONE ? NOTE_BIT(NOTE_CHECKPOINT) : 0) |
                     (thread->is_early ? NOTE_BIT(NOTE_EARLY) : 0) |
                     (thread->is_fold ? NOTE_BIT(NOTE_FOLDED) : 0) |
                     (visit->peek.is_stale ? NOTE_BIT(NOTE_STALE) : 0);
    thread_rows_write(walk->writer, &visit->snapshot, thread, notes);
}

/* A server may have thousands of ended threads, whose rows no longer change. */
static bool pass_over(struct walk *walk, const struct thread_record *thread)
{
    if (!walk->writer->only_taps || !thread->has_ended || thread->counters || thread->is_fold)
        return false;
    for (struct row_tap *tap = walk->writer->taps; tap; tap = tap->next) {
        if (!tap->has_thread || !tap->has_thread(tap, (int64_t)thread->index, thread->tid))
            return false;
    }
    walk->unseen.measured_count++;
    usage_add(&walk->unseen.left, thread->usage, -1);
    return true;
}

/* The thread may end meanwhile, and hand its counters or even its record to another. */
static bool visit_thread(struct walk *walk, const struct thread_record *record)
{
    struct store_view *store = walk->finish->store;
    for (int attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
        struct visit visit = {.original = record};
        struct thread_record after;
        if (!store_view_read(store, record, &visit.thread, sizeof(visit.thread)))
            return false;
        if (visit.thread.serial == 0 || pass_over(walk, &visit.thread))
            return true;
        THREAD_FENCE(__ATOMIC_ACQUIRE);
        bool is_tree = copy_thread(walk, &visit);
        THREAD_FENCE(__ATOMIC_ACQUIRE);
        if (!store_view_read(store, record, &after, sizeof(after)))
            return false;
        if (after.serial != visit.thread.serial) /* it has been folded */
            break;
        if (after.counters != visit.thread.counters || after.has_ended != visit.thread.has_ended)
            continue;
        if (!is_tree && after.rows.newest != visit.thread.rows.newest) {
            walk->rows_left = store_view_limit(store, sizeof(struct region));
            continue;
        }
        if (is_tree)
            write_thread(walk, &visit);
        return is_tree;
    }
    walk->is_unseen_known = false;
    return true;
}

/* Gives the records oldest first, but for the folds, which come before the threads they take in. */
static bool list_records(struct walk *walk, const struct thread_record ***records, size_t *count)
{
    struct finish *finish = walk->finish;
    const struct thread_record **threads = NULL;
    size_t thread_count = 0;
    const struct thread_record *landmark = NULL; /* a list that runs in a ring comes back to it */
    struct thread_record copy = {.older = finish->header.threads};
    for (size_t seen = 1; copy.older; seen++) {
        const struct thread_record *record = copy.older;
        if (record == landmark || !store_view_read(finish->store, record, &copy, sizeof(copy)))
            return false;
        if (powerof2(seen))
            landmark = record;
        hash_table_add_once(&walk->unseen.tids, finish->arena, (uint64_t)copy.tid);
        if (copy.is_fold) {
            walk->unseen.proc_pid = 0;
            *ARENA_PUSH(finish->arena, *records, *count) = record;
        } else {
            *ARENA_PUSH(finish->arena, threads, thread_count) = record;
        }
    }
    while (thread_count > 0)
        *ARENA_PUSH(finish->arena, *records, *count) = threads[--thread_count];
    return true;
}

static void write_unseen(struct walk *walk)
{
    struct finish *finish = walk->finish;
    note_set notes = finish->ending.kind == ENDING_NONE ? NOTE_BIT(NOTE_CHECKPOINT) : 0;
    /* A thread that is being started or folded has no record, and is not unseen for that. */
    if (LOAD(finish->store->header->threads_starting) || finish->header.threads_starting ||
        LOAD(finish->store->header->threads) != finish->header.threads)
        walk->unseen.proc_pid = 0;
    if (walk->is_unseen_known)
        unseen_find(finish->unseen, &walk->unseen, finish->arena);
    else
        notes |= NOTE_BIT(NOTE_STALE);
    unseen_write(finish->unseen, walk->writer, &finish->header.layout, notes);
}

bool finish_threads(struct finish *finish, struct csv_writer *writer)
{
    const struct store_header *header = &finish->header;
    struct walk walk = {.finish = finish,
                        .writer = writer,
                        .ns_per_tick = clock_ns_per_tick(),
                        .unseen.proc_pid = finish->proc_pid,
                        .early_layout = header->layout};
    walk.early_layout.slot_count = FIXED_SLOTS;
    walk.early_layout.group_count = 0;
    walk.omitted_functions = function_notes_omitted(finish->arena, &finish->info);
    for (size_t i = 0; i < COUNT_OF(walk.costs); i++)
        walk.costs[i] = store_view_copy(finish->store, finish->arena, header->costs[i],
                                        header->layout.slot_count + 1, sizeof(struct marker_cost));
    /* The whole before its parts, so that running threads cannot make the rest seem larger. */
    bool has_told = finish->ending.kind != ENDING_NONE && header->ending.kind != ENDING_NONE &&
                    header->ending_usage.cpu_ns > 0;
    walk.unseen.left =
        has_told ? header->ending_usage : finish->observer->observe_process(finish->observer);
    walk.is_unseen_known = walk.unseen.left.cpu_ns >= 0;
    usage_add(&walk.unseen.left, header->usage_before, -1);

    const struct thread_record **records = NULL;
    size_t count = 0;
    if (!list_records(&walk, &records, &count))
        return false;
    walk.rows_left = store_view_limit(finish->store, sizeof(struct region));
    for (size_t i = 0; i < count && !writer->out->error; i++) {
        struct arena_mark mark = arena_mark(finish->arena);
        bool is_sound = visit_thread(&walk, records[i]);
        arena_rewind(finish->arena, mark);
        if (!is_sound)
            return false;
    }
    write_unseen(&walk);
    return true;
}
