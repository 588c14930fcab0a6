/*
 * A mapped page that shows, without a system call, whether its thread has taken a page fault or
 * been switched out: `lock` moves each time the thread is scheduled in, and `data_head` with each
 * fault's empty sample. Sampling slows faults, so the kernel turns it off after a set number.
 */
#pragma once

#include "base/common.h"
#include "counters/perf_event.h"

struct tripwire {
    const struct perf_event_mmap_page *page;
    uint64_t head; /* as last seen */
    uint32_t lock;
    bool armed;
    bool owns_page;
};

/* The size of what a fault writes. */
enum { TRIPWIRE_RECORD = sizeof(struct perf_event_header) };

/* Not armed: it always reads as tripped, or, for a thread with nothing to watch, never. */
struct tripwire tripwire_fixed(bool tripped);
bool tripwire_arm(struct tripwire *wire, bool watch_faults);
/* The steps of that, for a page that is another's to map. The first returns a descriptor. */
int tripwire_open(bool watch_faults);
bool tripwire_watch_faults(int fd, uint64_t count);
struct tripwire tripwire_on_page(const struct perf_event_mmap_page *page, bool armed);
void tripwire_disarm(struct tripwire *wire);

ALWAYS_INLINE bool tripwire_is_quiet(const struct tripwire *wire)
{
    return ((LOAD(wire->page->lock) ^ wire->lock) | (LOAD(wire->page->data_head) ^ wire->head)) ==
           0;
}

/* These two answer for the time since they were last called. */
bool tripwire_take_switch(struct tripwire *wire);
uint64_t tripwire_take_faults(struct tripwire *wire);
/* Whether the kernel had turned it off by the last tripwire_take_faults(). */
bool tripwire_is_spent(const struct tripwire *wire);
