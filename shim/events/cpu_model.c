#include "events/cpu_model.h"

#include <string.h>

#include "events/core_pmus.h"
#include "events/libpfm.h"

/* libpfm4 gives Intel's counters for a whole core, which two threads may have to share. */
enum { MOST_UNSHARED_COUNTERS = 6 };

struct identity {
    const struct known_cpu *whole; /* on Arm, the first kind of core */
    const struct known_cpu *cores[MAX_CORE_TYPES];
    struct cpu_id id;
};

/* A hybrid model may be sold, or booted, with P-cores alone; its PMU is then called "cpu". */
static const struct known_cpu *core_of_hybrid(struct catalog *catalog, const struct known_cpu *cpu,
                                              const char *pmu)
{
    size_t at = same_word(pmu, "cpu") || same_word(pmu, "cpu_core") ? 0
                : same_word(pmu, "cpu_atom")                        ? 1
                                                                    : 2;
    return at < cpu->core_count ? cpu->cores[at] : known_cpu_named(catalog, "intel");
}

static const struct identity *identify(struct catalog *catalog)
{
    if (catalog->identity)
        return catalog->identity;
    struct identity *identity = arena_alloc(catalog->arena, sizeof(*identity));
    const struct core_pmus *cores = core_pmus(catalog);
    for (size_t core = cores->count; core-- > 0;) {
        if (!catalog->cpu_model)
            identity->id = cpu_id_here(catalog, core);
        const struct known_cpu *cpu = identity->whole =
            catalog->cpu_model ? known_cpu_named(catalog, catalog->cpu_model)
                               : known_cpu_with_id(catalog, &identity->id);
        identity->cores[core] =
            cpu && cpu->core_count ? core_of_hybrid(catalog, cpu, cores->each[core].label) : cpu;
    }
    return catalog->identity = identity;
}

const struct known_cpu *cpu_of_core(struct catalog *catalog, size_t core_type)
{
    return identify(catalog)->cores[core_type];
}

enum cpu_vendor cpu_vendor(struct catalog *catalog)
{
    const struct identity *identity = identify(catalog);
    enum cpu_vendor vendor = identity->whole ? identity->whole->vendor : identity->id.vendor;
    if (!identity->whole && catalog->cpu_model)
        cpu_id_vendor(catalog->cpu_model,
                      &vendor); /* libpfm4's names start with it, or are Intel's */
    return vendor;
}

bool cpu_shares_cores(struct catalog *catalog)
{
    const char *active =
        catalog->cpu_model ? NULL : sysfs_read(catalog, "/devices/system/cpu/smt/active");
    return !active || *active != '0';
}

static void offer_model(struct spelling *spelling, const char *name, const char *description)
{
    /* "sapphire" or "graviton" is a better lead than any near spelling. */
    if (strlen(spelling->typed) > 3 && !(spelling->nearest && spelling->distance == 0) &&
        strcasestr(description, spelling->typed))
        *spelling = (struct spelling){.typed = spelling->typed, .nearest = name};
    spelling_offer(spelling, name);
}

static const char *unknown_model(struct catalog *catalog, const struct libpfm *libpfm)
{
    struct spelling spelling = {.typed = catalog->cpu_model};
    const struct known_cpus *cpus = known_cpus(catalog);
    for (size_t i = 0; i < cpus->count; i++)
        offer_model(&spelling, cpus->each[i].name, cpus->each[i].description);
    for (size_t i = 0; i < libpfm->model_count; i++) {
        if (libpfm->models[i].is_cpu)
            offer_model(&spelling, libpfm->models[i].name, libpfm->models[i].description);
    }
    return arena_printf(catalog->arena, "unknown CPU model %s%s",
                        word_quoted(catalog->arena, catalog->cpu_model),
                        spelling.nearest ? spelling_hint(catalog->arena, &spelling)
                                         : "; 'regionstat list --cpus' names them");
}

static const char *limitation(struct catalog *catalog, const char *description, const char *rest)
{
    return arena_printf(catalog->arena,
                        "regionstat has no event list for %s, so it gets %s; raw (rNNNN) and sysfs "
                        "(cpu/.../) events work too, and REGIONSTAT_EVENT_TABLE adds a list",
                        description, rest);
}

static struct cpu_model unknown_cpu(struct catalog *catalog)
{
    const struct libpfm *libpfm = libpfm_open(catalog);
    const struct libpfm_model *model = libpfm->cpu;
    if (!model && catalog->cpu_model)
        return (struct cpu_model){.mistake = unknown_model(catalog, libpfm)};
    struct cpu_model cpu = {.name = model ? model->name
                                          : cpu_id_text(catalog->arena, &identify(catalog)->id),
                            .description = model ? model->description : "this CPU",
                            .vendor = cpu_vendor(catalog)};
    cpu.limitation = limitation(catalog, cpu.description,
                                model ? "the generic events and libpfm4's" : "the generic events");
    if (model) {
        bool shared =
            cpu.vendor == VENDOR_INTEL && model->general_counters > MOST_UNSHARED_COUNTERS;
        cpu.general_counters[0] = model->general_counters / (shared ? 2 : 1);
        cpu.fixed_counters[0] = model->fixed_counters;
    }
    return cpu;
}

struct cpu_model catalog_cpu(struct catalog *catalog)
{
    const struct identity *identity = identify(catalog);
    const struct known_cpu *whole = identity->whole;
    if (!whole)
        return unknown_cpu(catalog);
    struct cpu_model cpu = {
        .name = whole->name, .description = whole->description, .vendor = whole->vendor};
    for (size_t i = 0; i < core_pmus(catalog)->count; i++) {
        const struct known_cpu *core = identity->cores[i];
        if (!core)
            continue;
        if (i > 0 && cpu.vendor == VENDOR_ARM && core != identity->cores[i - 1])
            cpu.description =
                arena_printf(catalog->arena, "%s and %s", cpu.description, core->description);
        if (core->only_architectural || !core->table)
            cpu.limitation = limitation(catalog, core->description,
                                        core->table ? "the architectural events and presets"
                                                    : "the generic events");
        cpu.general_counters[i] = core->general_counters;
        cpu.fixed_counters[i] = core->fixed_counters;
    }
    return cpu;
}
