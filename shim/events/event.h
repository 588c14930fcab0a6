/* What the kernel is asked to count. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

/* Kinds of core on a hybrid CPU, each with its own PMU. */
enum { MAX_CORE_TYPES = 3 };

/* How the caveat of an event that some kind lacks begins. */
#define CAVEAT_SOME_CORE_TYPES "counts on some kinds of core only"

/* How a count is taken, which decides what a marker pays for it. */
enum event_source {
    SOURCE_TASK_CLOCK,  /* task-clock and cpu-clock, in nanoseconds */
    SOURCE_SWITCHES,    /* context-switches */
    SOURCE_USER_FAULTS, /* page-faults, in user mode only */
    SOURCE_QUIET,       /* changes only with a user-mode fault or a switch: minor-faults, ... */
    SOURCE_POLLED,      /* changes unannounced: tracepoints, msr/, kernel-mode faults, ... */
    SOURCE_HARDWARE,    /* takes a counter of a core's PMU */
    SOURCE_ADDED,       /* no counter: see added_values.h */
    SOURCE_SOCKET,      /* the recorder counts it for the host: see socket_events.h */
};

/* The fields of perf_event_attr that choose an event. */
struct event_encoding {
    uint32_t type;
    uint64_t config;
    uint64_t config1;
    uint64_t config2;
    bool exclude_user;
    bool exclude_kernel;
    bool exclude_hv;
    bool exclude_guest;
    bool exclude_host;
    uint8_t core_type; /* which PMU of a hybrid CPU; otherwise 0 */
    bool needs_slots;  /* as in raw_event, for this core type: E-cores have no `slots` */
};

/* One thing that the kernel counts. An event that users name is a weighted sum of these. */
struct raw_event {
    const char *name;
    enum event_source source;
    /* One for each core type that has the event; their counts are summed. */
    struct event_encoding encodings[MAX_CORE_TYPES];
    size_t encoding_count;
    /* Intel's fixed top-down metrics count only in a group that `slots` leads. */
    bool is_slots;
    bool needs_slots;
    bool names_core_type; /* as in cpu_core/.../: what runs on other kinds is not asked for */
};

/* Whether a thread opens a counter for it. The others have no encoding, and go by their names. */
static inline bool raw_event_has_counter(const struct raw_event *event)
{
    return event->source != SOURCE_ADDED && event->source != SOURCE_SOCKET;
}

/* Whether the kernel would be asked for the same thing. */
bool raw_events_alike(const struct raw_event *one, const struct raw_event *other);

/* Adds "type=4 config=0x412e user", with " | " between kinds of core. Async-signal-safe. */
void raw_event_format(struct text *text, const struct raw_event *event);
