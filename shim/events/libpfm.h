/* libpfm4's tables and encoder. Loading it takes milliseconds, so it waits until it is needed. */
#pragma once

#include <linux/perf_event.h>

#include "events/catalog.h"

/* The strings of these two are the library's own, and go when it is closed. */
struct libpfm_event {
    const char *name;
    const char *about;
    int index;
};

/* A unit mask or a modifier. */
struct libpfm_attribute {
    const char *name;
    const char *about;
    bool is_unit_mask;
};

enum libpfm_kind { LIBPFM_CORE, LIBPFM_UNCORE, LIBPFM_GENERIC };

/* One table of events: a PMU, in libpfm4's words. */
struct libpfm_model {
    const char *name;
    const char *description;
    enum libpfm_kind kind;
    bool is_cpu;         /* a core's own table, which --cpu can name */
    bool here;           /* part of the catalog's CPU */
    unsigned core_types; /* the kinds of core that it is known to be for, a bit each */
    int general_counters;
    int fixed_counters;
    int first_event;
    struct libpfm_event *events; /* filled by libpfm_events() */
    size_t event_count;
};

struct libpfm {
    const char *problem; /* why there are no models, or NULL */
    struct libpfm_model *models;
    size_t model_count;
    struct libpfm_model *cpu; /* the core's own table; NULL if libpfm4 does not know the CPU */
    struct libpfm_library *library;
};

struct libpfm *libpfm_open(struct catalog *catalog);
void libpfm_close(struct catalog *catalog);

/* Returns the number of model->events. */
size_t libpfm_events(struct catalog *catalog, struct libpfm_model *model);
const struct libpfm_event *libpfm_find(struct catalog *catalog, struct libpfm_model *model,
                                       const char *name);
size_t libpfm_attributes(struct catalog *catalog, const struct libpfm_event *event,
                         struct libpfm_attribute **attributes);
/* Returns NULL, or libpfm4's words for what is wrong with "EVENT:MASK:modifier". */
const char *libpfm_encode(struct catalog *catalog, const struct libpfm_model *model,
                          const char *text, struct perf_event_attr *attr);
