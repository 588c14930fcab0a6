#include "counters/tripwire.h"

#include <sys/ioctl.h>

#include "base/file.h"
#include "counters/sample_log.h"

/* Enough that arming anew is lost among the faults, few enough that sampling them is brief. */
enum { FAULTS_PER_ARMING = 2048, WIRE_PAGES = 2 };

struct tripwire tripwire_fixed(bool tripped)
{
    static const struct perf_event_mmap_page still_page;
    return (struct tripwire){.page = &still_page, .lock = tripped};
}

int tripwire_open(bool watch_faults)
{
    const struct perf_event_attr settings = {.sample_period = watch_faults,
                                             .disabled = watch_faults,
                                             .use_clockid = 1,
                                             .clockid = SAMPLE_CLOCK};
    return perf_open(&perf_user_faults, &settings, -1);
}

bool tripwire_watch_faults(int fd, uint64_t count)
{
    return perf_control(fd, PERF_EVENT_IOC_REFRESH, count) == 0;
}

/* Tripped to begin with, as nothing is known of the time before. */
struct tripwire tripwire_on_page(const struct perf_event_mmap_page *page, bool armed)
{
    return (struct tripwire){.page = page, .lock = LOAD(page->lock) - 1, .armed = armed};
}

bool tripwire_arm(struct tripwire *wire, bool watch_faults)
{
    int fd = tripwire_open(watch_faults);
    if (fd < 0)
        return false;
    const struct perf_event_mmap_page *page = perf_map(fd, WIRE_PAGES);
    bool started = page && (!watch_faults || tripwire_watch_faults(fd, FAULTS_PER_ARMING));
    file_close(fd);
    if (started) {
        *wire = tripwire_on_page(page, true);
        wire->owns_page = true;
    } else if (page) {
        perf_unmap(page, WIRE_PAGES);
    }
    return started;
}

void tripwire_disarm(struct tripwire *wire)
{
    struct tripwire old = *wire;
    *wire = tripwire_fixed(true);
    if (old.owns_page)
        perf_unmap(old.page, WIRE_PAGES);
}

bool tripwire_take_switch(struct tripwire *wire)
{
    uint32_t seen = wire->lock;
    wire->lock = LOAD(wire->page->lock);
    return wire->lock != seen;
}

uint64_t tripwire_take_faults(struct tripwire *wire)
{
    uint64_t seen = wire->head;
    wire->head = LOAD(wire->page->data_head);
    return (wire->head - seen) / TRIPWIRE_RECORD;
}

bool tripwire_is_spent(const struct tripwire *wire)
{
    return wire->head >= (uint64_t)FAULTS_PER_ARMING * TRIPWIRE_RECORD;
}
