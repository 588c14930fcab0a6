/*
 * Which region each of a thread's samples fell in. The kernel writes samples to a ring, which the
 * recorder drains. A marker that finds the ring's head moved notes it here, in the store, before it
 * changes the region. So samples past the last note belong to the region that is open.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* Of the records' times. The kernel lets only events with one clock share a ring. */
#define SAMPLE_CLOCK CLOCK_MONOTONIC

/* A record with the address, the time and the period. A tripwire's is its header alone. */
enum { SMALLEST_SAMPLE = 32, LARGEST_SAMPLE_RING = 512 << 10 };

struct sample_note {
    /* It is for the records before this place, back to the last note. */
    uint64_t head : 63;
    uint64_t is_own_work : 1; /* the shim's, whatever code that ran */
    const uint64_t *row;      /* the region's slots, or NULL */
};

struct ring_settings {
    uint64_t ring_size;     /* in bytes, after its first page */
    uint64_t first_sampler; /* among the descriptors; the first of those has the ring */
    uint32_t period_ns;     /* between two samples, at the rate that was asked for */
    uint32_t hides_kernel;  /* it is a clock, and takes no sample in kernel mode */
};

struct sample_log {
    struct ring_settings settings;
    uint64_t released_serial; /* the recorder's word that it is done with that thread */
    uint64_t note_count;
    struct sample_note notes[];
};

/* A note stands for SMALLEST_SAMPLE bytes at least, so the ring fills up before the notes do. */
static inline size_t sample_log_capacity(size_t ring_size)
{
    return ring_size / SMALLEST_SAMPLE + 4;
}
