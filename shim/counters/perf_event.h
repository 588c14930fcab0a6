/* perf_event_open() and the mapping of an event's page. Failures are negative errno values. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

#include "events/event.h"

extern const struct event_encoding perf_user_faults;

/* Opens an event on the calling thread. `settings` gives the fields that the encoding does not. */
int perf_open(const struct event_encoding *encoding, const struct perf_event_attr *settings,
              int leader_fd);

/* Returns NULL on failure. The mapping keeps the event alive once its descriptor is closed. */
const struct perf_event_mmap_page *perf_map(int fd, size_t pages);
void perf_unmap(const struct perf_event_mmap_page *page, size_t pages);

int perf_control(int fd, unsigned long request, unsigned long argument);
