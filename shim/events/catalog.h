/* Every name that a user may give an event, on one CPU, and what each stands for. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/hash_table.h"
#include "base/spelling.h"
#include "events/event.h"

enum { MAX_NAME_LENGTH = 255, MAX_NAME_DASHES = 8 };
enum { MAX_EVENT_PARTS = 64, MAX_DEFINITION_DEPTH = 16 };

enum verdict {
    EVENT_ENCODED,
    EVENT_UNAVAILABLE, /* a valid name, but not here */
    EVENT_MISTAKEN,
};

struct event_part {
    struct raw_event raw_event;
    int32_t factor;
};

struct named_event {
    enum verdict verdict;
    const char *name;    /* in its canonical spelling */
    const char *problem; /* unless it is encoded */
    const char *about;   /* what it counts, or NULL */
    const char *caveat;  /* what it leaves out, or NULL */
    const char *unit;    /* that sysfs scales a socket event to, or NULL */
    const char *formula; /* what it is defined as, or NULL */
    struct event_part *parts;
    size_t part_count;
    bool software;  /* for an event without parts: it would take no hardware counter */
    bool of_socket; /* all of its parts are or would be socket events */
    bool undefined; /* it is, or needs, a preset that this CPU has no definition of */
    bool renamed;   /* by perf's name= term, so `name` stands for nothing else */
};

enum definition_kind { DEFINES_EVENT, DEFINES_METRIC, DEFINES_RATIO, DEFINES_SET };

/* A name from the user's [events] or [metrics], or from the presets. */
struct definition {
    enum definition_kind kind;
    const char *name;
    const char *text; /* NULL for a preset that this CPU lacks */
    const char *about;
    const char *caveat;
    const char *fallback; /* the preset that stands in where this one cannot be counted, or NULL */
    const char *origin;   /* "FILE:LINE"; NULL for a preset */
    bool being_resolved;
    const struct named_event *resolved;
};

/* Set the first group of fields and zero the rest, which fill as names need them. */
struct catalog {
    struct arena *arena;
    const char *cpu_model; /* NULL for this machine */
    const char *sysfs;     /* NULL for /sys */
    const char *cpu_id;    /* for tests: an id that stands for this machine's, or NULL */
    bool may_load_libraries;
    bool describes; /* asks libpfm4 what the vendors' events mean */

    struct definition *definitions; /* the user's */
    size_t definition_count;
    bool wanted_library; /* which it was not allowed to load */
    bool trying;         /* whether a name exists, so an unknown one needs no advice */
    bool in_preset;      /* whose parts never come from libpfm4 */
    size_t only_core;    /* 1 more than the kind of core that names are resolved for; 0 for all */
    unsigned depth;
    struct hash_table known;
    struct core_pmus *cores;
    const struct known_cpus *known_cpus;
    const struct identity *identity;
    struct libpfm *libpfm;
    struct presets *presets;
    const char **native_names;
    size_t native_name_count;
};

struct named_event catalog_resolve(struct catalog *catalog, const char *name);

struct definition *catalog_user_definition(const struct catalog *catalog, const char *name);
/* The user's definition of a name, else the preset, else NULL. */
struct definition *catalog_find_definition(struct catalog *catalog, const char *name);

/* Gives libpfm4 back as it was found. Events that were resolved stay valid. */
void catalog_close(struct catalog *catalog);

/* For the files that each know one kind of name. */
struct named_event event_mistaken(struct catalog *catalog, const char *format, ...) PRINTF_LIKE(2);
struct named_event event_unavailable(struct catalog *catalog, const char *name, const char *format,
                                     ...) PRINTF_LIKE(3);
struct named_event event_encoded(struct catalog *catalog, const struct raw_event *raw_event,
                                 const char *about);
