#include "recorder/server/sockets/counters.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "events/socket_events.h"
#include "recorder/server/recorder.h"
#include "recorder/server/sockets/topology.h"

enum { MOST_SOCKET_EVENTS = 256 };
/* A reading just after a counter's turn began would give a rate that is mostly the switch. */
enum { SHORTEST_TURN_NS = 1000000 };

/* As socket_box_open() asks for it. */
struct reading {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
};

/* One box on one socket. */
struct counter {
    int fd;
    double scale;
    const bool *serves; /* by CPU */
    uint64_t count;
    struct gain gain; /* scaled */
    /* For one that takes turns with others. */
    double rate;
    struct reading at_rate; /* when that was found */
    int64_t made_up_ns;
};

static struct socket_event {
    const char *name;
    int error;
    bool is_scaled;
    struct counter *counters;
    size_t counter_count;
    double *parts; /* of the last slice, by stay */
    double coverage;
} * events;
static size_t event_count;

static int open_counter(struct socket_event *event, const struct socket_box *box, size_t cpu)
{
    int fd = recorder_has_room(1) ? socket_box_open(box, (int)cpu, true) : -EMFILE;
    if (fd < 0)
        return fd;
    recorder.held_fds++;
    event->is_scaled |= box->scale != NULL;
    *ARENA_PUSH(&recorder.lasting, event->counters, event->counter_count) =
        (struct counter){.fd = fd,
                         .scale = box->scale ? strtod(box->scale, NULL) : 1,
                         .gain.is_coarse = strncmp(box->pmu, "power", strlen("power")) == 0,
                         .serves = topology_served_by(cpu, box->cpumask)};
    return 0;
}

/* All of its counters or none, as a sum that lacks a box is no count. */
static int open_event(struct socket_event *event)
{
    struct arena scratch = {0};
    struct socket_box *boxes = NULL;
    size_t count = socket_event_boxes(&(struct catalog){.arena = &scratch}, event->name, &boxes);
    int error = 0;
    for (size_t i = 0; i < count && !error; i++) {
        const bool *readers = topology_parse_cpus(&scratch, boxes[i].cpumask);
        for (size_t cpu = 0; cpu < topology_cpu_count() && !error; cpu++)
            error = readers[cpu] ? open_counter(event, &boxes[i], cpu) : 0;
    }
    arena_release(&scratch);
    for (; error && event->counter_count > 0; recorder.held_fds--)
        close(event->counters[--event->counter_count].fd);
    return error || event->counter_count > 0 ? error : -ENOENT;
}

int socket_counters_find(const char *name, bool may_open)
{
    for (size_t i = 0; i < event_count; i++) {
        if (strcmp(events[i].name, name) == 0)
            return events[i].error ? events[i].error : (int)i;
    }
    if (!may_open || event_count == MOST_SOCKET_EVENTS)
        return may_open ? -E2BIG : -EACCES;
    struct arena *arena = &recorder.lasting;
    struct socket_event *event = ARENA_PUSH(arena, events, event_count);
    event->name = arena_strdup(arena, name);
    event->coverage = 1;
    event->error = open_event(event);
    return event->error ? event->error : (int)(event - events);
}

bool socket_counters_are_scaled(size_t event)
{
    return events[event].is_scaled;
}

size_t socket_counters_count(void)
{
    return event_count;
}

/* Returns its coverage. Time in which it waited for its turn goes at the rate of its last turn. */
static double read_counter(struct counter *counter)
{
    struct reading now;
    if (read(counter->fd, &now, sizeof(now)) != sizeof(now))
        return 0;
    uint64_t turn_ns = now.running_ns - counter->at_rate.running_ns;
    if (turn_ns >= SHORTEST_TURN_NS) {
        counter->rate = (double)(now.count - counter->at_rate.count) / (double)turn_ns;
        counter->at_rate = now;
    }
    double gain = (double)(now.count - counter->count);
    counter->count = now.count;
    int64_t waited_ns = (int64_t)(now.enabled_ns - now.running_ns);
    if (counter->at_rate.running_ns > 0 && waited_ns > counter->made_up_ns) {
        gain += counter->rate * (double)(waited_ns - counter->made_up_ns);
        counter->made_up_ns = waited_ns;
    }
    counter->gain.pending += counter->scale * gain;
    return now.running_ns < now.enabled_ns ? (double)now.running_ns / (double)now.enabled_ns : 1;
}

void socket_counters_read(void)
{
    for (size_t i = 0; i < event_count; i++) {
        events[i].coverage = 1;
        for (size_t j = 0; j < events[i].counter_count; j++) {
            double coverage = read_counter(&events[i].counters[j]);
            events[i].coverage = MIN(events[i].coverage, coverage);
        }
    }
}

void socket_counters_divide(struct slice *slice)
{
    for (struct socket_event *event = events; event < events + event_count; event++) {
        event->parts = arena_alloc(&slice->arena, slice->stay_count * sizeof(*event->parts));
        for (size_t i = 0; i < event->counter_count; i++)
            slice_divide(slice, event->counters[i].serves, &event->counters[i].gain, event->parts);
    }
}

double socket_counters_part(size_t event, size_t stay)
{
    return events[event].parts[stay];
}

double socket_counters_coverage(size_t event)
{
    return events[event].coverage;
}
