/* The CPUs of config/events/cpus.txt, after those of the user's event table. */
#pragma once

#include "events/cpu_id.h"
#include "events/event_table.h"

struct known_cpu {
    const char *name;
    const char *names; /* with libpfm4's, between commas */
    const char *description;
    const char *ids;
    char *like_names; /* the field that `like` and `cores` come from */
    enum cpu_vendor vendor;
    int general_counters;
    int fixed_counters;
    const struct known_cpu *like;                  /* whose presets it shares, or NULL */
    const struct known_cpu *cores[MAX_CORE_TYPES]; /* a hybrid's kinds of core */
    size_t core_count;
    /* Where its events are, and under which name. Both are NULL if it has none. */
    const struct event_table *table;
    const char *listed_as;
    bool only_architectural; /* for want of a list of its own */
};

struct known_cpus {
    struct known_cpu *each;
    size_t count;
    const struct event_table *tables[2];
    size_t table_count;
};

const struct known_cpus *known_cpus(struct catalog *catalog);

/* Reads a table that scripts/event-table.py made. Returns what is wrong with it, or NULL. */
const char *known_cpus_add_table(struct catalog *catalog, const char *path);

/* These return NULL for a CPU that is not known. A name may also be an id, or a folder of perf's.
 */
const struct known_cpu *known_cpu_named(struct catalog *catalog, const char *name);
const struct known_cpu *known_cpu_with_id(struct catalog *catalog, const struct cpu_id *id);

bool known_cpu_has_name(const struct known_cpu *cpu, const char *name);
/* Whether it is that CPU, or shares its presets. */
bool known_cpu_is_like(const struct known_cpu *cpu, const char *name);
