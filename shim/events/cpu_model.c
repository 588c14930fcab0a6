#include "events/cpu_model.h"

#include <string.h>

#include "events/core_pmus.h"
#include "events/libpfm.h"
#include "events/presets.h"

const char *cpu_recent_zen(unsigned version)
{
    unsigned family = (version >> 8 & 0xf) + (version >> 20 & 0xff);
    unsigned series = version >> 16 & 0xf; /* the model's upper digit */
    if (family == 0x19 && (series == 1 || series >= 6))
        return "amd64_fam19h_zen4";
    /* Zen 6 shares the family, and the width. */
    return family == 0x1a ? "amd64_fam1ah_zen5" : NULL;
}

#ifdef __x86_64__
#include <cpuid.h>

static enum cpu_vendor host_vendor(void)
{
    unsigned signature = 0;
    __get_cpuid_max(0, &signature);
    enum { SIGNATURE_HYGON = 0x6f677948 };
    return signature == signature_AMD_ebx || signature == SIGNATURE_HYGON ? VENDOR_AMD
                                                                          : VENDOR_INTEL;
}

static const char *host_model(void)
{
    unsigned version = 0;
    unsigned unused = 0;
    if (host_vendor() != VENDOR_AMD || !__get_cpuid(1, &version, &unused, &unused, &unused))
        return NULL;
    return cpu_recent_zen(version);
}
#else
static enum cpu_vendor host_vendor(void)
{
    return VENDOR_ARM;
}

static const char *host_model(void)
{
    return NULL;
}
#endif

enum cpu_vendor cpu_vendor(struct catalog *catalog)
{
    const char *name = catalog->cpu_model ? catalog->cpu_model : core_pmus(catalog)->each[0].name;
    if (!name || same_word(name, "cpu"))
        return host_vendor();
    if (word_after(name, "arm") || word_after(name, "apple"))
        return VENDOR_ARM;
    return word_after(name, "amd") ? VENDOR_AMD : VENDOR_INTEL;
}

static const char *model_name(struct catalog *catalog)
{
    if (catalog->cpu_model)
        return catalog->cpu_model;
    const struct libpfm *libpfm = libpfm_open(catalog);
    if (libpfm->cpu)
        return libpfm->cpu->name;
    return cpu_vendor(catalog) == VENDOR_AMD ? host_model() : NULL;
}

bool cpu_matches(struct catalog *catalog, const char *item)
{
    if (strcmp(item, "*") == 0)
        return true;
    const char *core = core_pmus(catalog)->each[0].name;
    if (word_after(item, "events/"))
        return pmu_read(catalog, core, item);
    /* Apple's cores do not have the architecture's events. */
    bool arm = cpu_vendor(catalog) == VENDOR_ARM;
    if (arm || word_after(item, "arm"))
        return arm && word_after(item, "arm") && !(core && word_after(core, "apple"));
    const char *name = model_name(catalog);
    return name && same_word(name, item);
}

static const char *unknown_model(struct catalog *catalog, const struct libpfm *libpfm)
{
    struct spelling spelling = {.typed = catalog->cpu_model};
    const char **names = NULL;
    size_t count = preset_models(catalog, &names);
    for (size_t i = 0; i < count; i++) {
        if (same_word(names[i], catalog->cpu_model))
            return NULL;
        spelling_offer(&spelling, names[i]);
    }
    for (size_t i = 0; i < libpfm->model_count; i++) {
        const struct libpfm_model *model = &libpfm->models[i];
        if (!model->is_cpu)
            continue;
        /* "skylake" or "zen3" is a better lead than any near spelling. */
        if (strlen(spelling.typed) > 3 && !(spelling.nearest && spelling.distance == 0) &&
            strcasestr(model->description, spelling.typed))
            spelling = (struct spelling){spelling.typed, model->name, 0};
        spelling_offer(&spelling, model->name);
    }
    return arena_printf(catalog->arena, "unknown CPU model %s%s",
                        word_quoted(catalog->arena, catalog->cpu_model),
                        spelling.nearest ? spelling_hint(catalog->arena, &spelling)
                                         : "; 'regionstat list --cpus' names them");
}

struct cpu_model catalog_cpu(struct catalog *catalog)
{
    const struct libpfm *libpfm = libpfm_open(catalog);
    if (libpfm->cpu)
        return (struct cpu_model){.name = libpfm->cpu->name,
                                  .description = libpfm->cpu->description,
                                  .vendor = cpu_vendor(catalog),
                                  .general_counters = libpfm->cpu->general_counters,
                                  .fixed_counters = libpfm->cpu->fixed_counters};
    const char *mistake = catalog->cpu_model ? unknown_model(catalog, libpfm) : NULL;
    if (mistake)
        return (struct cpu_model){.mistake = mistake};
    const char *name = model_name(catalog);
    const char *description = catalog->cpu_model ? name : "this CPU";
    const char *cause =
        libpfm->problem
            ? "libpfm4 cannot be loaded"
            : arena_printf(catalog->arena, "the installed libpfm4 does not know %s", description);
    return (struct cpu_model){
        .name = name,
        .description = description,
        .vendor = cpu_vendor(catalog),
        .limitation =
            arena_printf(catalog->arena,
                         "%s; generic, raw (rNNNN) and sysfs (cpu/.../) events still work", cause)};
}

struct cpu_model cpu_model_describe(struct arena *arena, const char *model)
{
    struct catalog catalog = {.arena = arena, .cpu_model = model, .may_load_libraries = true};
    struct cpu_model cpu = catalog_cpu(&catalog);
    catalog_close(&catalog);
    return cpu;
}
