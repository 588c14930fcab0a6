/* Which CPU names are resolved for: this machine's, or the one that --cpu names. */
#pragma once

#include "events/catalog.h"

enum cpu_vendor { VENDOR_INTEL, VENDOR_AMD, VENDOR_ARM };

struct cpu_model {
    const char *mistake;     /* `model` names no CPU; nothing else is set */
    const char *name;        /* libpfm4's, as "skl"; NULL if the CPU is unknown */
    const char *description; /* "Intel Skylake" */
    const char *limitation;  /* why there are no native events, or NULL */
    enum cpu_vendor vendor;
    /* What libpfm4 claims, or 0. A core with two threads running may have half as many. */
    int general_counters;
    int fixed_counters;
};

/* For a libpfm4 PMU name, or NULL for this machine. Loads libpfm4 for the call. */
struct cpu_model cpu_model_describe(struct arena *arena, const char *model);
struct cpu_model catalog_cpu(struct catalog *catalog);

/* Loads no library. */
enum cpu_vendor cpu_vendor(struct catalog *catalog);

/* By EAX of AMD's CPUID leaf 1: a model whose top-down events need no table, or NULL. */
const char *cpu_recent_zen(unsigned version);

/* Whether an item of a preset's `cpus` covers this CPU. */
bool cpu_matches(struct catalog *catalog, const char *item);
