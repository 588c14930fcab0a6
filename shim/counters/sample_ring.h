/*
 * One thread's ring of samples. It doubles as the thread's tripwire, so a marker learns of a sample
 * from the two words that it reads anyway.
 */
#pragma once

#include "counters/descriptor.h"
#include "counters/sample_log.h"
#include "counters/schedule.h"
#include "counters/tripwire.h"

enum { SAMPLE_RING_MOST_FDS = 1 + MAX_CORE_TYPES };

/* Without a page, the thread is not sampled. */
struct sample_ring {
    const struct perf_event_mmap_page *page;
    size_t size;
    struct sample_log *log;
    size_t log_capacity;
    uint64_t noted_head;
    bool has_wire;
    bool watches_faults;
    struct descriptor wire; /* by which it is armed, if it watches faults */
    uint64_t faults_left;   /* until the kernel turns it off */
};

/* What a ring should have for this rate, beside so many others. */
size_t sample_ring_size(uint32_t rate, size_t other_rings);
/*
 * Starts sampling the calling thread into a ring of at most `size` bytes, for which `ring->log` has
 * room. Returns the number of descriptors, for the recorder to keep, or a negative errno.
 */
int sample_ring_open(struct sample_ring *ring, const struct schedule *schedule, size_t size,
                     int fds[SAMPLE_RING_MOST_FDS]);
/* After the recorder has the descriptors, which this takes over. */
void sample_ring_keep_wire(struct sample_ring *ring, const int fds[], size_t count);
/* Takes the log's page faults now, and not at a region's expense. */
void sample_ring_touch_log(const struct sample_ring *ring);
/* In any thread. */
void sample_ring_close(struct sample_ring *ring);

/* Gives the samples since the last call to a region's slots, or with NULL to the thread's own. */
void sample_ring_note(struct sample_ring *ring, const uint64_t row[], bool is_own_work);

bool sample_ring_arm(struct sample_ring *ring, struct tripwire *wire);
/* Takes the faults since the last call. Returns whether the next one would still move the head. */
bool sample_ring_goes_on_watching(struct sample_ring *ring, uint64_t faults);
