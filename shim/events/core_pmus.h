/* The PMUs of the CPU's cores: one, or one for each kind of core on a hybrid CPU. */
#pragma once

#include "events/catalog.h"

struct core_pmus {
    struct core_pmu {
        const char *name; /* its directory in sysfs; NULL without a PMU, or for another CPU */
        uint32_t type;    /* PERF_TYPE_RAW, unless the CPU is hybrid */
    } each[MAX_CORE_TYPES];
    size_t count; /* at least 1 */
};

const struct core_pmus *core_pmus(struct catalog *catalog);
/* Quicker than core_pmus(), for the default events. */
bool cpu_is_hybrid(struct catalog *catalog);

/* What a PMU's file holds, or NULL. */
const char *pmu_read(struct catalog *catalog, const char *pmu, const char *file);
/* The names in one of a PMU's directories, and their number. */
size_t pmu_list(struct catalog *catalog, const char *pmu, const char *directory,
                const char ***names);

/* An encoding that counts in user mode only. */
struct event_encoding user_mode_encoding(uint32_t type, uint64_t config, size_t core_type);
