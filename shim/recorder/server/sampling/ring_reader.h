/* Drains one thread's ring, and gives each sample the region that the thread's log names. */
#pragma once

#include "counters/sample_ring.h"
#include "recorder/server/recorder.h"
#include "recorder/server/sampling/address_space.h"
#include "recorder/server/sampling/sample_counts.h"

struct ring_reader {
    const struct thread_record *record; /* these two are the process's pointers */
    const struct sample_log *log;
    struct ring_settings settings; /* a copy */
    struct address_space *space;
    struct region_paths *paths;
    int fds[SAMPLE_RING_MOST_FDS];
    size_t fd_count;
    struct perf_event_mmap_page *page;

    uint64_t tail;
    uint64_t head;         /* up to which the present drain goes */
    uint64_t mappings_end; /* up to which mappings have been taken */
    uint64_t notes_taken;
    struct sample_counts noted;
    struct sample_counts unnoted; /* since the last note, so in a region that may still be open */
    uint64_t samples;
    uint64_t period;
    uint64_t lost_records;
    uint64_t throttled_at; /* or 0 */
    uint64_t throttled_ns;
};

/* Set the first fields, but for `settings` and `page`. It returns whether the ring is mapped. */
bool ring_reader_open(struct ring_reader *reader);
void ring_reader_close(struct ring_reader *reader);

/*
 * The steps of a drain. A process's rings each take one step before any takes the next, as a sample
 * may lie in a library that another thread has loaded.
 */
void ring_reader_mark(struct ring_reader *reader);
void ring_reader_take_mappings(struct ring_reader *reader);
void ring_reader_take_samples(struct ring_reader *reader);

/* What the kernel has counted, to be read before a drain. */
struct ring_totals {
    uint64_t events;
    uint64_t lost;
    bool knows_lost;
};
struct ring_totals ring_reader_totals(const struct ring_reader *reader);
/* Whether the kernel has turned its event off for good, for want of a counter. */
bool ring_reader_is_crowded_out(const struct ring_reader *reader);
/* Adds the samples so far by their paths, with the open region's and those never written. */
void ring_reader_add_all(struct ring_reader *reader, struct ring_totals totals,
                         struct sample_counts *counts);
