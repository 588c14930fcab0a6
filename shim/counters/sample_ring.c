#include "counters/sample_ring.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

/*
 * A ring holds two seconds of samples. A user may lock little memory, 516 kB for each CPU and then
 * RLIMIT_MEMLOCK, so it holds less as threads grow in number.
 */
enum { RING_SECONDS = 2, FULL_SIZE_RINGS = 16, SMALLEST_RING = 8 << 10, ROOM_FOR_A_RECORD = 256 };

/* A fault just after a marker has read the counters is in the ring, and not counted yet. */
enum { SPARE_FAULTS = 8 };

size_t sample_ring_size(uint32_t rate, size_t other_rings)
{
    size_t size = SMALLEST_RING;
    while (size < LARGEST_SAMPLE_RING && size < (size_t)rate * SMALLEST_SAMPLE * RING_SECONDS)
        size *= 2;
    for (size_t rings = FULL_SIZE_RINGS; rings <= other_rings && size > SMALLEST_RING; rings *= 2)
        size /= 2;
    return MAX(size, (size_t)getpagesize());
}

/* Writable, so that the kernel heeds the recorder's tail. Returns 0 or a negative errno. */
static int map_ring(struct sample_ring *ring, int fd, size_t size)
{
    size_t page_size = (size_t)getpagesize();
    for (ring->size = size; ring->size >= page_size; ring->size /= 2) {
        ring->page = memory_map(page_size + ring->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
        if (ring->page)
            return 0;
    }
    return errno == EPERM ? -ENOMEM : -errno;
}

static void unmap_ring(struct sample_ring *ring)
{
    if (ring->page)
        memory_unmap(ring->page, (size_t)getpagesize() + ring->size);
    ring->page = NULL;
}

/* The first descriptor gets the ring, and the others write to it. */
static int share_ring(struct sample_ring *ring, const int fds[], size_t count, size_t size)
{
    int error = map_ring(ring, fds[0], size);
    for (size_t i = 1; i < count && !error; i++)
        error = perf_control(fds[i], PERF_EVENT_IOC_SET_OUTPUT, (unsigned long)fds[0]);
    if (error)
        unmap_ring(ring);
    return error;
}

int sample_ring_open(struct sample_ring *ring, const struct schedule *schedule, size_t size,
                     int fds[SAMPLE_RING_MOST_FDS])
{
    struct sampler own = schedule->sampler;
    const struct sampler *sampler = &own;
    struct sample_log *log = ring->log;
    *ring = (struct sample_ring){.log = log, .watches_faults = schedule->counts_faults};
    int wire = schedule->counts_software ? tripwire_open(ring->watches_faults) : -1;
    int error = sampler_open(sampler, fds + 1);
    if (sampler_give_up_kernel(&own, -error)) /* the process has given up its privileges */
        error = sampler_open(sampler, fds + 1);
    if (error) {
        if (wire >= 0)
            file_close(wire);
        return error;
    }
    size_t count = sampler->encoding_count;
    fds[0] = wire;
    ring->has_wire = wire >= 0 && share_ring(ring, fds, count + 1, size) == 0;
    /* Some kernels before 6.3 let no hardware event write to a software event's ring. */
    if (!ring->has_wire) {
        if (wire >= 0)
            file_close(wire);
        memmove(fds, fds + 1, count * sizeof(*fds));
        error = share_ring(ring, fds, count, size);
    }
    if (error) {
        sampler_close(sampler, fds);
        return error;
    }
    bool hides_kernel = sampler->is_clock && sampler->encodings[0].exclude_kernel;
    ring->log_capacity = sample_log_capacity(ring->size);
    *log = (struct sample_log){.settings = {.ring_size = ring->size,
                                            .first_sampler = ring->has_wire,
                                            .period_ns = NS_PER_SECOND / sampler->rate,
                                            .hides_kernel = hides_kernel}};
    return (int)(count + ring->has_wire);
}

void sample_ring_keep_wire(struct sample_ring *ring, const int fds[], size_t count)
{
    bool keeps_first = ring->has_wire && ring->watches_faults;
    for (size_t i = keeps_first; i < count; i++)
        file_close(fds[i]);
    if (keeps_first)
        descriptor_adopt(&ring->wire, fds[0]);
}

void sample_ring_touch_log(const struct sample_ring *ring)
{
    enum { IN_A_PAGE = 4096 / sizeof(struct sample_note) };
    for (size_t i = 0; ring->page && i < ring->log_capacity + IN_A_PAGE; i += IN_A_PAGE) {
        struct sample_note *note = &ring->log->notes[MIN(i, ring->log_capacity - 1)];
        (void)__sync_bool_compare_and_swap(&note->row, NULL, NULL);
    }
}

void sample_ring_close(struct sample_ring *ring)
{
    descriptor_close(&ring->wire);
    unmap_ring(ring);
}

void sample_ring_note(struct sample_ring *ring, const uint64_t row[], bool is_own_work)
{
    uint64_t head = LOAD(ring->page->data_head);
    if (head - ring->noted_head >= SMALLEST_SAMPLE) {
        struct sample_log *log = ring->log;
        log->notes[log->note_count % ring->log_capacity] =
            (struct sample_note){head, is_own_work, row};
        STORE_RELEASE(log->note_count, log->note_count + 1);
    }
    ring->noted_head = head;
}

static uint64_t unread_bytes(const struct sample_ring *ring)
{
    return LOAD(ring->page->data_head) - LOAD(ring->page->data_tail);
}

bool sample_ring_arm(struct sample_ring *ring, struct tripwire *wire)
{
    if (!ring->has_wire)
        return false;
    if (ring->watches_faults && ring->faults_left == 0) {
        /* Faults must leave room for the samples. */
        uint64_t faults = ring->size / 4 / TRIPWIRE_RECORD;
        if (unread_bytes(ring) > ring->size * 5 / 8 || !descriptor_is_ours(&ring->wire) ||
            !tripwire_watch_faults(ring->wire.fd, faults + SPARE_FAULTS))
            return false;
        ring->faults_left = faults;
    }
    *wire = tripwire_on_page(ring->page, true);
    return true;
}

bool sample_ring_goes_on_watching(struct sample_ring *ring, uint64_t faults)
{
    if (!ring->watches_faults)
        return true;
    ring->faults_left -= MIN(faults, ring->faults_left);
    return ring->faults_left > 0 && unread_bytes(ring) + ROOM_FOR_A_RECORD < ring->size;
}
