/* Every preset, metric and set encodes on each CPU that it is defined for. */
#include "events/presets.h"
#include "base/ini_file.h"
#include "check.h"
#include "events/cpu_model.h"
#include "events/derived.h"

static struct arena arena;

static void check_event(const struct catalog *catalog, const struct named_event *event)
{
    if (event->verdict != EVENT_ENCODED && !event->undefined)
        CHECK_TEXT(event->problem,
                   arena_printf(&arena, "%s on %s", event->name, catalog->cpu_model));
    for (size_t i = 0; i < event->part_count; i++)
        CHECK(event->parts[i].factor != 0);
}

static void check_preset(struct catalog *catalog, const char *name)
{
    struct definition *preset = preset_find(catalog, name);
    CHECK(preset && preset->about);
    if (!preset->text)
        return;
    if (preset->kind == DEFINES_EVENT) {
        struct named_event event = catalog_resolve(catalog, name);
        check_event(catalog, &event);
    } else if (preset->kind == DEFINES_SET) {
        const char **members = NULL;
        size_t count = set_members(catalog, preset, &members);
        for (size_t i = 0; i < count; i++)
            CHECK(preset_find(catalog, members[i]) ||
                  !catalog_resolve(catalog, members[i]).problem);
    } else {
        struct expanded_metric metric = metric_expand(catalog, preset);
        CHECK_TEXT(metric.mistake ? metric.mistake : name, name);
        for (size_t i = 0; i < metric.event_count; i++)
            check_event(catalog, &metric.events[i]);
    }
}

static size_t set_size(struct catalog *catalog, const char *name)
{
    const char **members = NULL;
    return set_members(catalog, preset_find(catalog, name), &members);
}

static void check_model(const char *model)
{
    struct catalog catalog = {.arena = &arena, .cpu_model = model, .may_load_libraries = true};
    /* These are by code; the others need libpfm4's table. */
    if (catalog_cpu(&catalog).limitation && !word_after(model, "arm") && !strstr(model, "zen5")) {
        printf("skipped: this libpfm4 has no table for %s\n", model);
        catalog_close(&catalog);
        return;
    }
    const char **names = NULL;
    size_t count = preset_names(&catalog, &names);
    CHECK(count > 50);
    for (size_t i = 0; i < count; i++)
        check_preset(&catalog, names[i]);
    bool old = word_after(model, "nhm") || word_after(model, "wsm") || word_after(model, "arm");
    CHECK_EQUAL(set_size(&catalog, "@topdown") >= 4,
                !old && !strstr(model, "zen2") && !strstr(model, "zen3"));
    CHECK_EQUAL(set_size(&catalog, "@flops") >= 2,
                !old && !word_after(model, "hsw") && !strstr(model, "zen5"));
    CHECK(set_size(&catalog, "@cache") >= 4 && set_size(&catalog, "@branch") == 5 &&
          set_size(&catalog, "@tlb") == 5);
    catalog_close(&catalog);
}

/* "+2*0x10c7" for each part. */
static const char *codes_of(const char *model, const char *name)
{
    struct catalog catalog = {.arena = &arena, .cpu_model = model, .may_load_libraries = true};
    struct named_event event = catalog_resolve(&catalog, name);
    const char *codes = "";
    for (size_t i = 0; i < event.part_count; i++)
        codes = arena_printf(&arena, "%s%+d*%#" PRIx64, codes, event.parts[i].factor,
                             event.parts[i].raw_event.encodings[0].config);
    catalog_close(&catalog);
    return codes;
}

/* A slip in a key would otherwise define a preset that nothing lists or tests. */
static void check_line(void *catalog, const struct ini_line *line)
{
    CHECK(line->kind != INI_MALFORMED);
    if (line->kind != INI_KEY || same_word(line->key, "cpus"))
        return;
    size_t length = strcspn(line->key, ".");
    CHECK(preset_find(catalog, arena_strndup(&arena, line->key, length))->about);
    CHECK(
        strstr(" .about .caveat .metric .ratio ", arena_printf(&arena, "%s ", line->key + length)));
}

int main(void)
{
    struct catalog catalog = {.arena = &arena, .cpu_model = "armv8"};
    const char **models = NULL;
    size_t count = preset_models(&catalog, &models);
    CHECK(count > 30);
    ini_file_parse(&arena, preset_text, strlen(preset_text), check_line, &catalog);
    catalog_close(&catalog);
    for (size_t i = 0; i < count; i++)
        check_model(models[i]);

    /* Against the vendors' event lists. */
    CHECK_TEXT(codes_of("nhm", "PAPI_L2_DCM"), "+1*0x224+1*0x824");
    CHECK_TEXT(codes_of("ivb", "PAPI_L2_DCM"), "+1*0x324-1*0x124+1*0x824");
    CHECK_TEXT(codes_of("skl", "PAPI_L2_DCM"), "+1*0x2124+1*0x2224");
    CHECK_TEXT(codes_of("skx", "PAPI_DP_OPS"), "+1*0x1c7+2*0x4c7+4*0x10c7+8*0x40c7");
    CHECK_TEXT(codes_of("amd64_fam19h_zen3", "PAPI_L2_DCA"), "+1*0xf064+1*0x864");
    CHECK_TEXT(codes_of("amd64_fam1ah_zen5", "slots_smt"), "+1*0x1000060a0");

    /* Milan and Trento are Zen 3, Genoa and Bergamo Zen 4, and Turin Zen 5. */
    CHECK(!cpu_recent_zen(0xa00f11) && !cpu_recent_zen(0xa30f01));
    CHECK_TEXT(cpu_recent_zen(0xa10f11), "amd64_fam19h_zen4");
    CHECK_TEXT(cpu_recent_zen(0xaa0f02), "amd64_fam19h_zen4");
    CHECK_TEXT(cpu_recent_zen(0xb00f21), "amd64_fam1ah_zen5");
    return 0;
}
