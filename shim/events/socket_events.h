/*
 * Events that belong to a socket, or to some other part of the machine, and to no thread: energy,
 * memory controllers, L3. Such a PMU may be several boxes, as uncore_imc_0 and uncore_imc_1 are.
 */
#pragma once

#include "events/catalog.h"

struct socket_box {
    const char *pmu;
    struct event_encoding encoding;
    const char *cpumask; /* a CPU for each socket that has the box */
    const char *scale;   /* as sysfs writes it, or NULL */
    const char *unit;
};

/* By its name too, so that the answer is the same on a machine without it. */
bool socket_pmu_is_named(struct catalog *catalog, const char *pmu);
/* The name that stands for all boxes of its kind. */
const char *socket_pmu_of_box(struct arena *arena, const char *box);

struct named_event socket_event_resolve(struct catalog *catalog, const char *name, const char *pmu,
                                        const char *terms);
/* Gives every box that has the event of this raw_event.name, and returns their number. */
size_t socket_event_boxes(struct catalog *catalog, const char *name, struct socket_box **boxes);
/* Returns a descriptor that reads as the count and its two times, or a negative errno. */
int socket_box_open(const struct socket_box *box, int cpu, bool is_enabled);

/* The refusal of a vendor's or libpfm4's name for one. */
struct named_event socket_event_by_name(struct catalog *catalog, const char *name);
