#include "events/core_pmus.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "events/known_cpus.h"

#define PMUS "/bus/event_source/devices/"

/* The kernel numbers the PMUs as they appear; this stands in for another machine's number. */
enum { LONGEST_PMU_FILE = 256, USUAL_ATOM_TYPE = 10 };

static const char *sysfs_root(const struct catalog *catalog)
{
    return catalog->sysfs ? catalog->sysfs : "/sys";
}

/* The path of a PMU's file; of the directory of PMUs if both are "". */
static const char *pmu_path(struct catalog *catalog, const char *pmu, const char *file)
{
    /* Not printf(), whose pages the default start-up would otherwise never touch. */
    return arena_join(catalog->arena, STRINGS(sysfs_root(catalog), PMUS, pmu, "/", file));
}

static const char *read_small(struct arena *arena, const char *path)
{
    char contents[LONGEST_PMU_FILE];
    return file_read_small(path, contents, sizeof(contents)) < 0 ? NULL
                                                                 : arena_strdup(arena, contents);
}

const char *sysfs_read(struct catalog *catalog, const char *path)
{
    return read_small(catalog->arena,
                      arena_join(catalog->arena, STRINGS(sysfs_root(catalog), path)));
}

const char *pmu_read(struct catalog *catalog, const char *pmu, const char *file)
{
    return pmu ? read_small(catalog->arena, pmu_path(catalog, pmu, file)) : NULL;
}

bool pmu_has_event(struct catalog *catalog, const char *pmu, const char *name)
{
    return pmu_read(catalog, pmu, arena_join(catalog->arena, STRINGS("events/", name)));
}

size_t pmu_list(struct catalog *catalog, const char *pmu, const char *directory,
                const char ***names)
{
    ssize_t count =
        pmu ? file_list_directory(catalog->arena, pmu_path(catalog, pmu, directory), names) : 0;
    return count < 0 ? 0 : (size_t)count;
}

/* Keeps them in the order of their types, which puts Intel's P-cores first. */
static void add_core(struct core_pmus *cores, struct core_pmu core)
{
    size_t at = cores->count++;
    for (; at > 0 && cores->each[at - 1].type > core.type; at--)
        cores->each[at] = cores->each[at - 1];
    cores->each[at] = core;
}

bool pmu_is_arm(const char *pmu)
{
    return pmu && (word_after(pmu, "arm") || word_after(pmu, "apple"));
}

/*
 * It is named "cpu", or lists its `cpus`. A server's many other PMUs are told by their names.
 * Linux 6.1 has a cpu_atom even on a model without E-cores, and opens nothing on it.
 */
static bool is_core_pmu(struct catalog *catalog, const char *name)
{
    const char *cpus =
        word_after(name, "cpu_") || pmu_is_arm(name) ? pmu_read(catalog, name, "cpus") : NULL;
    return same_word(name, "cpu") || (cpus && *cpus);
}

static void find_cores(struct catalog *catalog, struct core_pmus *cores)
{
    const char **names = NULL;
    size_t count = pmu_list(catalog, "", "", &names);
    for (size_t i = 0; i < count && cores->count < MAX_CORE_TYPES; i++) {
        const char *type =
            is_core_pmu(catalog, names[i]) ? pmu_read(catalog, names[i], "type") : NULL;
        if (type)
            add_core(cores,
                     (struct core_pmu){names[i], names[i], (uint32_t)strtoul(type, NULL, 10)});
    }
    if (cores->count == 1 && pmu_is_arm(cores->each[0].name))
        cores->each[0].type = PERF_TYPE_RAW;
}

static void imagine_cores(struct catalog *catalog, struct core_pmus *cores)
{
    const struct known_cpu *cpu = known_cpu_named(catalog, catalog->cpu_model);
    if (cpu && cpu->core_count > 1) {
        add_core(cores, (struct core_pmu){NULL, "cpu_core", PERF_TYPE_RAW});
        add_core(cores, (struct core_pmu){NULL, "cpu_atom", USUAL_ATOM_TYPE});
    }
}

const struct core_pmus *core_pmus(struct catalog *catalog)
{
    if (catalog->cores)
        return catalog->cores;
    struct core_pmus *cores = catalog->cores = arena_alloc(catalog->arena, sizeof(*cores));
    (catalog->cpu_model ? imagine_cores : find_cores)(catalog, cores);
    if (cores->count == 0)
        add_core(cores, (struct core_pmu){NULL, "cpu", PERF_TYPE_RAW});
    return cores;
}

bool cpu_has_one_plain_pmu(struct catalog *catalog)
{
#ifdef __x86_64__
    if (!catalog->cores && !catalog->cpu_model && !catalog->sysfs &&
        !pmu_read(catalog, "cpu_atom", "type"))
        return true;
#endif
    const struct core_pmus *cores = core_pmus(catalog);
    return cores->count == 1 && cores->each[0].type == PERF_TYPE_RAW &&
           !word_after(cores->each[0].label, "apple");
}

struct event_encoding user_mode_encoding(uint32_t type, uint64_t config, size_t core_type)
{
    return (struct event_encoding){.type = type,
                                   .config = config,
                                   .exclude_kernel = true,
                                   .exclude_hv = true,
                                   .core_type = (uint8_t)core_type};
}

struct event_encoding core_encoding(struct catalog *catalog, size_t core_type, uint64_t config)
{
    const struct core_pmu *core = &core_pmus(catalog)->each[core_type];
    struct event_encoding encoding = user_mode_encoding(core->type, config, core_type);
    /* Apple's PMU stops in a guest, and its driver refuses an event that does not ask for that. */
    encoding.exclude_guest = word_after(core->label, "apple");
    return encoding;
}
