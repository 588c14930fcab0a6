#include "recorder/server/sampling/ring_reader.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/memory.h"

/* The records that counters/sampler.c asks for. */
struct sample_record {
    struct perf_event_header header;
    uint64_t address;
    uint64_t time;
    uint64_t period;
    uint64_t user_abi; /* these two for an event that happens in the kernel */
    uint64_t user_address;
};

struct mapping_record {
    struct perf_event_header header;
    uint32_t ids[2];
    uint64_t start;
    uint64_t size;
    uint64_t offset;
    uint32_t device[2];
    uint64_t inode;
    uint64_t generation;
    uint32_t flags[2];
    char path[PATH_MAX + sizeof(uint64_t)]; /* padded, and then the time */
};

struct lost_record {
    struct perf_event_header header;
    uint64_t id;
    uint64_t count;
};

struct throttle_record {
    struct perf_event_header header;
    uint64_t time;
};

static struct code_place in_kernel = {.kind = CODE_KERNEL};
static struct code_place in_regionstat = {.kind = CODE_REGIONSTAT};
static struct code_place lost = {.kind = CODE_LOST};
static struct code_place throttled = {.kind = CODE_THROTTLED};

static size_t mapped_size(const struct ring_reader *reader)
{
    return (size_t)getpagesize() + reader->settings.ring_size;
}

bool ring_reader_open(struct ring_reader *reader)
{
    struct ring_settings *settings = &reader->settings;
    if (!store_view_read(reader->paths->store, reader->log, settings, sizeof(*settings)) ||
        settings->ring_size == 0 || settings->ring_size > LARGEST_SAMPLE_RING ||
        !powerof2(settings->ring_size) || settings->first_sampler >= reader->fd_count ||
        settings->period_ns == 0)
        return false;
    /* Another kind of file could shrink under its mapping, or block a read. */
    for (size_t i = 0; i < reader->fd_count; i++) {
        if (ioctl(reader->fds[i], PERF_EVENT_IOC_ID, &(uint64_t){0}) != 0)
            return false;
    }
    reader->page =
        memory_map(mapped_size(reader), PROT_READ | PROT_WRITE, MAP_SHARED, reader->fds[0]);
    return reader->page != NULL;
}

void ring_reader_close(struct ring_reader *reader)
{
    memory_unmap(reader->page, mapped_size(reader));
    reader->page = NULL;
    sample_counts_clear(&reader->noted);
    sample_counts_clear(&reader->unnoted);
}

static void copy_out(const struct ring_reader *reader, uint64_t place, void *copy, size_t size)
{
    const char *data = (const char *)reader->page + getpagesize();
    size_t start = place % reader->settings.ring_size;
    size_t before_end = MIN(size, reader->settings.ring_size - start);
    memcpy(copy, data + start, before_end);
    memcpy((char *)copy + before_end, data, size - before_end);
}

/* The process can write to the ring's first page. */
static uint64_t sound_head(const struct ring_reader *reader)
{
    uint64_t head = LOAD_ACQUIRE(reader->page->data_head);
    return head - reader->tail <= reader->settings.ring_size ? head : reader->tail;
}

static bool header_at(const struct ring_reader *reader, uint64_t place, uint64_t end,
                      struct perf_event_header *header)
{
    if (place + sizeof(*header) > end)
        return false;
    copy_out(reader, place, header, sizeof(*header));
    return header->size >= sizeof(*header) && place + header->size <= end;
}

void ring_reader_mark(struct ring_reader *reader)
{
    reader->head = sound_head(reader);
}

static void take_mapping(struct ring_reader *reader, uint64_t place, size_t size)
{
    struct mapping_record record;
    uint64_t time;
    if (size > sizeof(record) || size < offsetof(struct mapping_record, path) + 2 * sizeof(time))
        return;
    copy_out(reader, place, &record, size);
    char *end = (char *)&record + size - sizeof(time);
    memcpy(&time, end, sizeof(time));
    *end = '\0';
    address_space_add(reader->space,
                      &(struct mapping){record.start, record.start + record.size, record.offset,
                                        record.inode, time, record.path});
}

void ring_reader_take_mappings(struct ring_reader *reader)
{
    uint64_t end = sound_head(reader);
    reader->mappings_end = MAX(reader->mappings_end, reader->tail);
    for (struct perf_event_header header; header_at(reader, reader->mappings_end, end, &header);
         reader->mappings_end += header.size) {
        if (header.type == PERF_RECORD_MMAP2)
            take_mapping(reader, reader->mappings_end, header.size);
    }
}

/* The first that has not been taken. */
static bool next_note(const struct ring_reader *reader, struct sample_note *note)
{
    struct store_view *store = reader->paths->store;
    size_t capacity = sample_log_capacity(reader->settings.ring_size);
    uint64_t count;
    if (!store_view_read(store, &reader->log->note_count, &count, sizeof(count)) ||
        count - reader->notes_taken - 1 >= capacity)
        return false;
    THREAD_FENCE(__ATOMIC_ACQUIRE);
    return store_view_read(store, &reader->log->notes[reader->notes_taken % capacity], note,
                           sizeof(*note));
}

static struct sample_count as_noted(const struct sample_note *note, struct sample_count count)
{
    count.row = note->row;
    if (note->is_own_work)
        count.place = &in_regionstat;
    return count;
}

/* Gives the note for a place in the ring, if there is one yet, and takes those before it. */
static bool note_for(struct ring_reader *reader, uint64_t place, struct sample_note *note)
{
    for (size_t left = sample_log_capacity(reader->settings.ring_size);
         left > 0 && next_note(reader, note); left--, reader->notes_taken++) {
        EACH_SAMPLE_COUNT (&reader->unnoted, count)
            sample_counts_add(&reader->noted, as_noted(note, *count));
        sample_counts_clear(&reader->unnoted);
        if (note->head > place)
            return true;
    }
    return false;
}

static void take_sample(struct ring_reader *reader, uint64_t place, size_t size)
{
    struct sample_record record = {0};
    copy_out(reader, place, &record, MIN(size, sizeof(record)));
    bool is_user = (record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    /* The instruction that entered the kernel is the one before. */
    uint64_t address = is_user ? record.address : record.user_abi ? record.user_address - 1 : 0;
    struct sample_count count = {
        .place = address ? address_space_place(reader->space, address, record.time) : &in_kernel,
        .samples = 1,
        .period = record.period};
    reader->samples++;
    reader->period += record.period;
    struct sample_note note;
    if (note_for(reader, place, &note))
        sample_counts_add(&reader->noted, as_noted(&note, count));
    else
        sample_counts_add(&reader->unnoted, count);
}

/*
 * The kernel stops a sampler that interrupts too often, until its next tick or until the thread is
 * next switched in. So in a longer gap the thread was off its CPU, and one sample is all that is
 * sure.
 */
static void take_throttle(struct ring_reader *reader, uint64_t place)
{
    struct throttle_record record;
    struct timespec tick;
    copy_out(reader, place, &record, sizeof(record));
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    uint64_t gap_ns = record.time - reader->throttled_at;
    if (record.header.type == PERF_RECORD_UNTHROTTLE && reader->throttled_at)
        reader->throttled_ns +=
            gap_ns <= (uint64_t)tick.tv_nsec ? gap_ns : reader->settings.period_ns;
    reader->throttled_at = record.header.type == PERF_RECORD_THROTTLE ? record.time : 0;
}

void ring_reader_take_samples(struct ring_reader *reader)
{
    if (reader->head == reader->tail)
        return;
    struct perf_event_header header;
    for (uint64_t place = reader->tail; header_at(reader, place, reader->head, &header);
         place += header.size) {
        struct lost_record record;
        if (header.type == PERF_RECORD_SAMPLE && header.size >= SMALLEST_SAMPLE) {
            take_sample(reader, place, header.size);
        } else if (header.type == PERF_RECORD_LOST && header.size >= sizeof(record)) {
            copy_out(reader, place, &record, sizeof(record));
            reader->lost_records += record.count;
        } else if ((header.type == PERF_RECORD_THROTTLE || header.type == PERF_RECORD_UNTHROTTLE) &&
                   header.size >= sizeof(struct throttle_record)) {
            take_throttle(reader, place);
        }
    }
    /* Room in the ring must mean room in the log. */
    note_for(reader, reader->head, &(struct sample_note){0});
    reader->tail = reader->head;
    STORE_RELEASE(reader->page->data_tail, reader->tail);
}

struct ring_totals ring_reader_totals(const struct ring_reader *reader)
{
    struct ring_totals totals = {0};
    for (size_t i = reader->settings.first_sampler; i < reader->fd_count; i++) {
        uint64_t values[2] = {0};
        totals.knows_lost = read(reader->fds[i], values, sizeof(values)) == sizeof(values);
        totals.events += values[0];
        totals.lost += values[1];
    }
    return totals;
}

bool ring_reader_is_crowded_out(const struct ring_reader *reader)
{
    uint64_t values[2];
    for (size_t i = reader->settings.first_sampler; i < reader->fd_count; i++) {
        if (read(reader->fds[i], values, sizeof(values)) == 0)
            return true;
    }
    return false;
}

/* As late as can be, since a row may move: see regions/spanning.c. */
static void add_by_path(const struct ring_reader *reader, struct sample_counts *counts,
                        struct sample_count count)
{
    count.path =
        count.row ? region_paths_find(reader->paths, CONTAINER_OF(count.row, struct region, slots))
                  : &reader->paths->root;
    sample_counts_add(counts, count);
}

static void add_unnoted(struct ring_reader *reader, struct sample_counts *counts)
{
    struct thread_record record;
    if (reader->unnoted.count == 0 ||
        !store_view_read(reader->paths->store, reader->record, &record, sizeof(record)))
        return;
    const struct region_path *open = region_paths_innermost(reader->paths, record.rows.newest);
    THREAD_FENCE(__ATOMIC_ACQUIRE);
    /* The thread notes before it leaves a region. What follows its end is in no row. */
    struct sample_note note;
    if (next_note(reader, &note)) {
        EACH_SAMPLE_COUNT (&reader->unnoted, count)
            add_by_path(reader, counts, as_noted(&note, *count));
    } else if (!record.has_ended) {
        sample_counts_add_all(counts, &reader->unnoted, open);
    }
}

static void add_missing(const struct ring_reader *reader, struct sample_counts *counts,
                        struct code_place *cause, uint64_t samples)
{
    uint64_t usual_period = reader->samples ? reader->period / reader->samples : 1;
    if (samples > 0)
        sample_counts_add(counts,
                          (struct sample_count){{NULL}, cause, samples, samples * usual_period});
}

void ring_reader_add_all(struct ring_reader *reader, struct ring_totals totals,
                         struct sample_counts *counts)
{
    EACH_SAMPLE_COUNT (&reader->noted, count)
        add_by_path(reader, counts, *count);
    add_unnoted(reader, counts);
    uint64_t lost_count = totals.knows_lost ? totals.lost : reader->lost_records;
    uint64_t period_ns = reader->settings.period_ns;
    add_missing(reader, counts, &lost, lost_count);
    add_missing(reader, counts, &throttled, reader->throttled_ns / period_ns);
    /* The clock runs on in kernel mode, so its ticks there are those that left no sample. */
    uint64_t ticks = reader->settings.hides_kernel ? totals.events / period_ns : 0;
    if (ticks <= reader->samples + lost_count)
        return;
    ticks -= reader->samples + lost_count;
    struct thread_record record;
    bool has_no_regions =
        store_view_read(reader->paths->store, reader->record, &record, sizeof(record)) &&
        record.rows.newest == record.rows.root;
    sample_counts_add(counts, (struct sample_count){{has_no_regions ? &reader->paths->root : NULL},
                                                    &in_kernel,
                                                    ticks,
                                                    ticks * period_ns});
}
