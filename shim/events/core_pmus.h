/* The PMUs of the CPU's cores: one, or one for each kind of core on a hybrid CPU. */
#pragma once

#include "events/catalog.h"

struct core_pmus {
    struct core_pmu {
        const char *name;  /* its directory in sysfs; NULL without a PMU, or for another CPU */
        const char *label; /* as users write it: its name, or what that would be */
        uint32_t type;     /* PERF_TYPE_RAW, unless the CPU is hybrid */
    } each[MAX_CORE_TYPES];
    size_t count; /* at least 1 */
};

const struct core_pmus *core_pmus(struct catalog *catalog);
/* Whether a generic event needs nothing but its number. Quicker than core_pmus(). */
bool cpu_has_one_plain_pmu(struct catalog *catalog);

bool pmu_is_arm(const char *pmu);

/* What a file under /sys holds, or one of a PMU's; or NULL. */
const char *sysfs_read(struct catalog *catalog, const char *path);
const char *pmu_read(struct catalog *catalog, const char *pmu, const char *file);
bool pmu_has_event(struct catalog *catalog, const char *pmu, const char *name);
/* The names in one of a PMU's directories, and their number. */
size_t pmu_list(struct catalog *catalog, const char *pmu, const char *directory,
                const char ***names);

/* An encoding that counts in user mode only. */
struct event_encoding user_mode_encoding(uint32_t type, uint64_t config, size_t core_type);
/* The same, for a code of one kind of core. */
struct event_encoding core_encoding(struct catalog *catalog, size_t core_type, uint64_t config);
