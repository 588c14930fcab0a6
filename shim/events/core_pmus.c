#include "events/core_pmus.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

enum { LONGEST_PMU_FILE = 256 };

/* The path of a PMU's file; of the directory of PMUs if both are "". */
static const char *pmu_path(struct catalog *catalog, const char *pmu, const char *file)
{
    /* Not printf(), whose pages the default start-up would otherwise never touch. */
    const char *root = catalog->sysfs ? catalog->sysfs : "/sys";
    static const char devices[] = "/bus/event_source/devices/";
    size_t size = strlen(root) + sizeof(devices) + strlen(pmu) + 1 + strlen(file);
    struct text path = text_in(arena_alloc(catalog->arena, size), size);
    TEXT_ADD(&path, root, devices, pmu, "/", file);
    return text_string(&path);
}

const char *pmu_read(struct catalog *catalog, const char *pmu, const char *file)
{
    char contents[LONGEST_PMU_FILE];
    if (!pmu || file_read_small(pmu_path(catalog, pmu, file), contents, sizeof(contents)) < 0)
        return NULL;
    return arena_strdup(catalog->arena, contents);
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

/* It is named "cpu", or lists its `cpus`. A server's many other PMUs are told by their names. */
static bool is_core_pmu(struct catalog *catalog, const char *name)
{
    bool candidate =
        word_after(name, "cpu_") || word_after(name, "arm") || word_after(name, "apple");
    return same_word(name, "cpu") || (candidate && pmu_read(catalog, name, "cpus"));
}

const struct core_pmus *core_pmus(struct catalog *catalog)
{
    if (catalog->cores)
        return catalog->cores;
    struct core_pmus *cores = catalog->cores = arena_alloc(catalog->arena, sizeof(*cores));
    const char **names = NULL;
    size_t count = catalog->cpu_model ? 0 : pmu_list(catalog, "", "", &names);
    for (size_t i = 0; i < count && cores->count < MAX_CORE_TYPES; i++) {
        if (!is_core_pmu(catalog, names[i]))
            continue;
        const char *type = pmu_read(catalog, names[i], "type");
        if (type)
            add_core(cores, (struct core_pmu){names[i], (uint32_t)strtoul(type, NULL, 10)});
    }
    if (cores->count <= 1) {
        cores->count = 1;
        cores->each[0].type = PERF_TYPE_RAW;
    }
    return cores;
}

bool cpu_is_hybrid(struct catalog *catalog)
{
#ifdef __x86_64__
    if (!catalog->cores && !pmu_read(catalog, "cpu_atom", "type"))
        return false;
#endif
    return core_pmus(catalog)->count > 1;
}

struct event_encoding user_mode_encoding(uint32_t type, uint64_t config, size_t core_type)
{
    return (struct event_encoding){.type = type,
                                   .config = config,
                                   .exclude_kernel = true,
                                   .exclude_hv = true,
                                   .core_type = (uint8_t)core_type};
}
