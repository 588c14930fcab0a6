#include "recorder/server/sampling/sampled_process.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "recorder/server/sampling/perf_map.h"
#include "recorder/server/sampling/ring_reader.h"
#include "recorder/server/sampling/sample_lines.h"
#include "results/format.h"

enum { LEAST_SWEEP = 256 };

struct sampled_thread {
    enum watched watched;
    struct sampled_thread *next;
    struct sampled_process *process;
    uint64_t serial;
    int64_t index; /* -1 for the folded threads of one name */
    char name[THREAD_NAME_SIZE];
    bool is_gone;
    struct ring_totals totals;
    struct ring_reader reader;   /* of an ended thread, only the record is left */
    struct sample_counts counts; /* once it has ended */
};

struct sampled_process {
    struct side_source side;
    struct address_space space;
    struct region_paths paths;
    struct arena jit_names;
    struct sampled_thread *running;
    struct sampled_thread *ended;
    struct sampled_thread *folded;
    size_t ended_count;
    size_t count_after_sweep;
    bool lacks_threads;
    bool is_due;
};

/* False once the record is another thread's, or none's. */
static bool read_record(struct sampled_thread *thread, struct thread_record *record)
{
    if (!store_view_read(thread->process->paths.store, thread->reader.record, record,
                         sizeof(*record)) ||
        record->serial != thread->serial)
        return false;
    thread->index = (int64_t)record->index;
    memcpy(thread->name, record->name, sizeof(thread->name) - 1);
    return true;
}

bool sampled_process_add_thread(struct sampled_process *process, const struct message *message,
                                const int fds[], size_t fd_count)
{
    struct sampled_thread *thread = process ? malloc(sizeof(*thread)) : NULL;
    if (!thread)
        return false;
    *thread = (struct sampled_thread){
        .watched = WATCHED_RING,
        .next = process->running,
        .process = process,
        .serial = message->serial,
        .reader = {.record = message->thread, .space = &process->space, .paths = &process->paths}};
    struct ring_reader *reader = &thread->reader;
    struct thread_record record;
    if (read_record(thread, &record))
        reader->log = record.samples;
    if (reader->log && fd_count <= SAMPLE_RING_MOST_FDS && recorder_has_room(fd_count) &&
        recorder_has_memory()) {
        memcpy(reader->fds, fds, fd_count * sizeof(*fds));
        reader->fd_count = fd_count;
    }
    if (ring_reader_open(reader) && recorder_watch(fds[0], &thread->watched)) {
        recorder.held_fds += fd_count - 1;
        process->running = thread;
        if (process->space.mapping_count == 0)
            address_space_look(&process->space);
        return true;
    }
    if (reader->page)
        ring_reader_close(reader);
    if (reader->log)
        store_view_write(process->paths.store, &reader->log->released_serial, thread->serial);
    process->lacks_threads = true;
    free(thread);
    return false;
}

static void close_ring(struct sampled_thread *thread)
{
    struct ring_reader *reader = &thread->reader;
    ring_reader_close(reader);
    recorder_unwatch(reader->fds[0]);
    for (size_t i = 1; i < reader->fd_count; i++)
        close(reader->fds[i]);
    recorder.held_fds -= reader->fd_count - 1;
}

static void free_thread(struct sampled_thread *thread)
{
    sample_counts_clear(&thread->counts);
    free(thread);
}

/* Returns NULL if there is no sum of that name yet, and room for one. */
static struct sampled_thread *sum_named(const struct sampled_process *process, char name[])
{
    size_t count = 0;
    for (struct sampled_thread *sum = process->folded; sum; sum = sum->next, count++) {
        if (strcmp(sum->name, name) == 0)
            return sum;
    }
    if (count < RESULT_MOST_FOLDED_NAMES || strcmp(name, RESULT_OTHER_NAMES) == 0)
        return NULL;
    return sum_named(process, memcpy(name, RESULT_OTHER_NAMES, sizeof(RESULT_OTHER_NAMES)));
}

/* Samples follow their rows: those of a thread that the process has folded are summed by name. */
static void fold_ended_threads(struct sampled_process *process)
{
    for (struct sampled_thread **link = &process->ended, *thread; (thread = *link);) {
        if (read_record(thread, &(struct thread_record){0})) {
            link = &thread->next;
            continue;
        }
        *link = thread->next;
        process->ended_count--;
        struct sampled_thread *sum = sum_named(process, thread->name);
        if (sum) {
            sample_counts_add_all(&sum->counts, &thread->counts, NULL);
            free_thread(thread);
        } else {
            thread->index = -1;
            thread->next = process->folded;
            process->folded = thread;
        }
    }
    process->count_after_sweep = process->ended_count;
}

static void end_thread(struct sampled_process *process, struct sampled_thread *thread)
{
    struct ring_reader *reader = &thread->reader;
    read_record(thread, &(struct thread_record){0});
    ring_reader_add_all(reader, ring_reader_totals(reader), &thread->counts);
    close_ring(thread);
    store_view_write(process->paths.store, &reader->log->released_serial, thread->serial);
    if (thread->counts.count == 0) {
        free_thread(thread);
        return;
    }
    thread->next = process->ended;
    process->ended = thread;
    if (++process->ended_count >= 2 * process->count_after_sweep + LEAST_SWEEP)
        fold_ended_threads(process);
}

static void drain(struct sampled_process *process)
{
    static void (*const steps[])(struct ring_reader *) = {
        ring_reader_mark, ring_reader_take_mappings, ring_reader_take_samples};
    process->is_due = false;
    process_user_update(&process->space.user, process->space.ids->proc_pid); /* while it lives */
    for (size_t step = 0; step < COUNT_OF(steps); step++) {
        for (struct sampled_thread *thread = process->running; thread; thread = thread->next)
            steps[step](&thread->reader);
    }
    address_space_prune(&process->space);
    for (struct sampled_thread **link = &process->running, *thread; (thread = *link);) {
        if (thread->is_gone) {
            *link = thread->next;
            end_thread(process, thread);
        } else {
            link = &thread->next;
        }
    }
}

void sampled_process_note_event(enum watched *watched, bool is_gone)
{
    struct sampled_thread *thread = (struct sampled_thread *)watched;
    thread->is_gone |= is_gone;
    thread->process->is_due = true;
}

void sampled_process_tend(struct sampled_process *process)
{
    if (process && process->is_due)
        drain(process);
}

static void name_stubs(struct sampled_process *process)
{
    struct address_space *space = &process->space;
    struct store_view *store = process->paths.store;
    struct stubs_record stubs = {.next = LOAD_ACQUIRE(store->header->stubs)};
    for (size_t left = store_view_limit(store, sizeof(stubs));
         left > 0 && store_view_read(store, stubs.next, &stubs, sizeof(stubs)); left--) {
        for (size_t i = 0; i < space->anonymous_count; i++) {
            struct code_place *place = space->anonymous_places[i];
            if (place->address - stubs.start < stubs.size) {
                place->kind = CODE_REGIONSTAT;
                place->function = NULL;
            }
        }
    }
}

static void name_anonymous_code(struct sampled_process *process, const struct process_info *info)
{
    struct address_space *space = &process->space;
    if (space->anonymous_count == 0)
        return;
    FILE *map = perf_map_open(space->ids->proc_pid, space->user, (pid_t)info->pid,
                              info->start_ns / NS_PER_SECOND);
    if (map) {
        for (size_t i = 0; i < space->anonymous_count; i++) {
            space->anonymous_places[i]->kind = CODE_UNKNOWN;
            space->anonymous_places[i]->function = ANONYMOUS_CODE;
        }
        arena_release(&process->jit_names);
        perf_map_name_places(&process->jit_names, map, space->anonymous_places,
                             space->anonymous_count);
        (void)fclose(map);
    }
    name_stubs(process);
}

static void write_lines(struct side_source *side, const struct result_info *info,
                        size_t process_index, struct text *out)
{
    struct sampled_process *process = CONTAINER_OF(side, struct sampled_process, side);
    for (struct sampled_thread *thread = process->running; thread; thread = thread->next)
        thread->totals = ring_reader_totals(&thread->reader);
    drain(process);
    fold_ended_threads(process);
    name_anonymous_code(process, info->processes);

    struct sample_lines lines = {.process_index = process_index};
    struct sampled_thread *const lists[] = {process->running, process->ended, process->folded};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (struct sampled_thread *thread = lists[i]; thread; thread = thread->next) {
            struct sample_counts counts = {0};
            sample_counts_add_all(&counts, &thread->counts, NULL);
            if (thread->reader.page)
                ring_reader_add_all(&thread->reader, thread->totals, &counts);
            sample_lines_add(&lines, thread->index, thread->name, &counts);
            sample_counts_clear(&counts);
        }
    }
    sample_lines_write(&lines, out);
}

struct sampled_process *sampled_process_create(struct store_view *store,
                                               const struct process_ids *ids)
{
    struct sampled_process *process =
        LOAD(store->header->wants_samples) ? malloc(sizeof(*process)) : NULL;
    if (process)
        *process = (struct sampled_process){.side = {sample_lines_write_header, write_lines},
                                            .space.ids = ids,
                                            .paths.store = store};
    return process;
}

struct side_source *sampled_process_side(struct sampled_process *process)
{
    return process ? &process->side : NULL;
}

const char *sampled_process_shortfall(const struct sampled_process *process)
{
    if (!process)
        return NULL;
    if (process->lacks_threads)
        return "the recorder had no descriptors or memory for their rings; raise 'ulimit -Hn', "
               "'ulimit -l' and 'ulimit -v'";
    for (const struct sampled_thread *thread = process->running; thread; thread = thread->next) {
        if (!thread->is_gone && ring_reader_is_crowded_out(&thread->reader))
            return SAMPLER_IS_CROWDED_OUT;
    }
    return NULL;
}

void sampled_process_destroy(struct sampled_process *process)
{
    if (!process)
        return;
    struct sampled_thread *const lists[] = {process->running, process->ended, process->folded};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (struct sampled_thread *thread = lists[i], *next; thread; thread = next) {
            next = thread->next;
            if (thread->reader.page)
                close_ring(thread);
            free_thread(thread);
        }
    }
    address_space_release(&process->space);
    arena_release(&process->paths.arena);
    arena_release(&process->jit_names);
    free(process);
}
