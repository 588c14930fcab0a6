/* Which CPU names are resolved for: this machine's, or the one that --cpu names. */
#pragma once

#include "events/known_cpus.h"

struct cpu_model {
    const char *mistake;     /* --cpu names no CPU; nothing else is set */
    const char *name;        /* as --cpu takes it: "skl" */
    const char *description; /* "Intel Skylake" */
    const char *limitation;  /* what it does without, as regionstat has no list for it; or NULL */
    enum cpu_vendor vendor;
    /* For one thread, on each kind of core; 0 if that is not known. */
    int general_counters[MAX_CORE_TYPES];
    int fixed_counters[MAX_CORE_TYPES];
};

/* Loads libpfm4 only for a CPU that regionstat does not know. */
struct cpu_model catalog_cpu(struct catalog *catalog);

/* These load no library. The CPU is NULL if regionstat does not know it. */
const struct known_cpu *cpu_of_core(struct catalog *catalog, size_t core_type);
enum cpu_vendor cpu_vendor(struct catalog *catalog);
/* Whether a core may have another thread running on it. */
bool cpu_shares_cores(struct catalog *catalog);
