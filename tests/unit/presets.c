/* Every preset, metric and set on every CPU, against the vendors' lists and formulas. */
#include <linux/perf_event.h>

#include "base/ini_file.h"
#include "check.h"
#include "config/plan.h"
#include "events/cpu_model.h"
#include "events/derived.h"
#include "events/presets.h"

static struct arena arena;

/* Whether a code is a listed event's, less its modifiers; on AMD, perhaps of several unit masks. */
static bool is_listed(const struct known_cpu *cpu, uint64_t config)
{
    const uint64_t unit_mask = 0xff00;
    const uint64_t modifiers = cpu->vendor == VENDOR_ARM ? 0 : 0xff840000;
    const char **names = NULL;
    size_t count = event_table_names(&arena, cpu->table, cpu->listed_as, &names, 0);
    uint64_t joined = 0;
    for (size_t i = 0; i < count; i++) {
        struct event_code code;
        CHECK(event_table_find(cpu->table, cpu->listed_as, names[i], &code));
        if ((code.config & ~modifiers) == (config & ~modifiers))
            return true;
        if ((code.config & ~unit_mask) == (config & ~unit_mask) && !(code.config & ~config))
            joined |= code.config;
    }
    return cpu->vendor == VENDOR_AMD && joined == config;
}

static void check_event(struct catalog *catalog, const struct named_event *event)
{
    const char *where = arena_printf(&arena, "%s on %s", event->name, catalog->cpu_model);
    if (event->verdict != EVENT_ENCODED && !event->undefined)
        CHECK_TEXT(event->problem, where);
    for (size_t i = 0; i < event->part_count; i++) {
        const struct raw_event *raw_event = &event->parts[i].raw_event;
        CHECK(event->parts[i].factor != 0);
        /* A name can only have come from the list; numbers could be anything. */
        const struct event_encoding *encoding = &raw_event->encodings[0];
        if (strstr(raw_event->name, "event=") && raw_event->source == SOURCE_HARDWARE &&
            !raw_event->needs_slots &&
            !is_listed(cpu_of_core(catalog, encoding->core_type), encoding->config))
            CHECK_TEXT(raw_event->name, where);
    }
}

static size_t set_size(struct catalog *catalog, const char *name)
{
    const char **members = NULL;
    return set_members(catalog, preset_find(catalog, name), &members);
}

/* A set's members are in a plan together, with no column or part under another's name. */
static void check_set(const char *model, const char *name)
{
    char *environment[] = {arena_printf(&arena, "REGIONSTAT_EVENTS=%s", name), NULL};
    const struct plan *plan =
        plan_load(&arena, &(struct plan_request){.environment = environment, .cpu_model = model});
    CHECK_TEXT(plan->mistake_count ? plan->mistakes[0] : model, model);
    CHECK(!plan->needs_libraries);
    for (size_t i = 0; i < plan->raw_event_count; i++) {
        for (size_t j = 0; j < i; j++)
            CHECK(!same_word(plan->raw_events[i].name, plan->raw_events[j].name));
    }
}

/* Returns the number of PAPI's presets that it has. */
static size_t check_cpu(struct catalog *catalog)
{
    const char **names = NULL;
    size_t count = preset_names(catalog, &names);
    size_t papi_presets = 0;
    for (size_t i = 0; i < count; i++) {
        struct definition *preset = preset_find(catalog, names[i]);
        if (preset->kind == DEFINES_EVENT && preset->text) {
            struct named_event event = catalog_resolve(catalog, names[i]);
            check_event(catalog, &event);
            papi_presets += event.part_count && word_after(names[i], "PAPI_");
        } else if (preset->kind != DEFINES_SET && preset->text) {
            struct expanded_metric metric = metric_expand(catalog, preset);
            CHECK_TEXT(metric.mistake ? metric.mistake : names[i], names[i]);
            for (size_t j = 0; j < metric.event_count; j++)
                check_event(catalog, &metric.events[j]);
        }
    }
    check_set(catalog->cpu_model, "@cache,@branch,@tlb,@flops,@topdown,@topdown2");
    CHECK(!catalog->wanted_library);
    return papi_presets;
}

/* docs/events.md gives the same numbers of presets, beside PAPI's. */
static void test_cpus(void)
{
    static const struct {
        const char *cpus;
        size_t papi_presets, cache, flops, topdown, topdown2;
    } expected[] = {
        {"nhm nhm_ex wsm wsm_dp wsm_ex", 70, 9, 0, 0, 0},
        {"snb", 75, 9, 4, 4, 8},
        {"snb_ep ivb ivb_ep", 76, 9, 4, 4, 8},
        {"hsw hsw_ep", 68, 9, 0, 4, 8},
        {"bdw bdw_ep bdw_de", 75, 9, 4, 4, 8},
        {"skl skx clx", 70, 9, 4, 4, 8},
        {"icl icx rkl", 66, 9, 4, 4, 8},
        {"tgl", 65, 9, 4, 4, 8},
        {"spr emr gnr", 69, 9, 5, 4, 8},
        {"adl mtl", 74, 9, 4, 4, 11},
        {"adl_n", 41, 9, 0, 4, 6},
        {"srf grr", 43, 9, 4, 4, 6},
        {"zen2", 41, 6, 2, 0, 0},
        {"zen3", 48, 6, 2, 0, 0},
        {"zen4", 56, 6, 2, 5, 8},
        {"zen5", 58, 6, 2, 5, 8},
        {"zen6", 8, 4, 0, 5, 0},
        {"arm_n1", 55, 9, 0, 2, 0},
        {"arm_n2 arm_n2_r0p2 arm_v1 arm_v2", 58, 9, 2, 4, 0},
        {"arm_a64fx", 49, 6, 5, 2, 0},
    };
    const struct known_cpus *cpus = known_cpus(&(struct catalog){.arena = &arena});
    for (size_t i = 0; i < cpus->count; i++) {
        const char *name = cpus->each[i].name;
        struct arena own = {0};
        struct catalog catalog = {.arena = &own, .cpu_model = name};
        size_t papi_presets = check_cpu(&catalog);
        CHECK(set_size(&catalog, "@branch") == 5 && set_size(&catalog, "@tlb") == 5);
        const char *got =
            arena_printf(&arena, "%s %zu %zu %zu %zu %zu", name, papi_presets,
                         set_size(&catalog, "@cache"), set_size(&catalog, "@flops"),
                         set_size(&catalog, "@topdown"), set_size(&catalog, "@topdown2"));
        for (size_t j = 0; j < COUNT_OF(expected); j++) {
            if (strstr(arena_printf(&arena, " %s ", expected[j].cpus),
                       arena_printf(&arena, " %s ", name)))
                CHECK_TEXT(got, arena_printf(&arena, "%s %zu %zu %zu %zu %zu", name,
                                             expected[j].papi_presets, expected[j].cache,
                                             expected[j].flops, expected[j].topdown,
                                             expected[j].topdown2));
        }
        arena_release(&own);
    }
}

/* "+2*0x10c7" for each part. */
static const char *codes_of(const char *model, const char *name)
{
    struct catalog catalog = {.arena = &arena, .cpu_model = model};
    struct named_event event = catalog_resolve(&catalog, name);
    const char *codes = "";
    for (size_t i = 0; i < event.part_count; i++)
        codes = arena_printf(&arena, "%s%+d*%#" PRIx64, codes, event.parts[i].factor,
                             event.parts[i].raw_event.encodings[0].config);
    return codes;
}

static void test_codes(void)
{
    CHECK_TEXT(codes_of("nhm", "PAPI_L2_DCM"), "+1*0x224+1*0x824");
    CHECK_TEXT(codes_of("ivb", "PAPI_L2_DCM"), "+1*0x324-1*0x124+1*0x824");
    CHECK_TEXT(codes_of("skl", "PAPI_L2_DCM"), "+1*0x2124+1*0x2224");
    CHECK_TEXT(codes_of("skx", "PAPI_DP_OPS"), "+1*0x1c7+2*0x4c7+4*0x10c7+8*0x40c7");
    CHECK_TEXT(codes_of("gnr", "PAPI_HP_OPS"), "+1*0x1cf+2*0x2cf+8*0x4cf+16*0x8cf+32*0x10cf");
    CHECK_TEXT(codes_of("mtl", "PAPI_DP_OPS"), "+1*0x1c7+2*0x4c7+4*0x10c7+1*0x1c8");
    CHECK_TEXT(codes_of("zen3", "PAPI_L2_DCA"), "+1*0xf064+1*0x864");
    CHECK_TEXT(codes_of("zen5", "PAPI_FP_OPS"), "+1*0xf03");
    CHECK_TEXT(codes_of("arm_n1", "PAPI_TLB_DM"), "+1*0x34");
    CHECK_TEXT(codes_of("arm_n1", "PAPI_BR_MSP"), "+1*0x22");
    CHECK_TEXT(codes_of("arm_v2", "PAPI_LD_INS"), "+1*0x70");
    CHECK_TEXT(codes_of("arm_v1", "PAPI_FP_OPS"), "+1*0x80c1+2*0x80c0");
    CHECK_TEXT(codes_of("arm_a64fx", "PAPI_L2_DCM"), "+1*0x17-1*0x325-1*0x326");
}

/* `counts` is "CONFIG=COUNT ...", in which cycles are 0. It must give each event that is used. */
static void check_value(const char *model, const char *metric, const char *counts, double expected)
{
    char *environment[] = {arena_printf(&arena, "REGIONSTAT_EVENTS=%s", metric), NULL};
    const struct plan *plan =
        plan_load(&arena, &(struct plan_request){.environment = environment, .cpu_model = model});
    double variables[VARIABLE_FIRST_EVENT + PLAN_MAX_EVENTS] = {0};
    for (size_t i = 0; i < plan->event_count; i++) {
        for (size_t j = 0; j < plan->events[i].term_count; j++) {
            const struct plan_term *term = &plan->events[i].terms[j];
            const struct event_encoding *encoding = &plan->raw_events[term->raw_event].encodings[0];
            uint64_t code = encoding->type == PERF_TYPE_HARDWARE ? (uint32_t)encoding->config
                                                                 : encoding->config;
            const char *key = arena_printf(&arena, " %" PRIx64 "=", code);
            const char *found = strstr(arena_printf(&arena, " %s", counts), key);
            CHECK_TEXT(found ? key : metric, key);
            variables[VARIABLE_FIRST_EVENT + i] += term->factor * strtod(found + strlen(key), NULL);
        }
    }
    double value = formula_evaluate(plan->metrics[0].formula, variables);
    CHECK_TEXT(arena_printf(&arena, "%s %s %.3f", model, metric, value),
               arena_printf(&arena, "%s %s %.3f", model, metric, expected));
}

/* The values are those of the formulas in perf's lists of metrics. */
static void test_formulas(void)
{
    /* The sibling ran all the time, so 1,000 cycles had 2,000 slots. Alone, they had 4,000. */
    const char *shared = "0=1000 23c=0 13c=40 19c=300 10e=1200 2c2=1100 10d=25 100030d=25";
    check_value("skx", "backend_bound", shared, 0.2);
    check_value("snb", "backend_bound", shared, 0.2);
    check_value("hsw", "retiring", shared, 0.55);
    check_value("skx", "backend_bound", "0=1000 23c=40 13c=40 19c=300 10e=1200 10d=25", 0.6);

    const char *ice_lake = "400=5000 2c2=2000 19c=1100 100d=100 2a4=1400 104010d=20";
    check_value("icx", "frontend_bound", ice_lake, 0.2);
    check_value("icx", "backend_bound", ice_lake, 0.3);
    check_value("icx", "bad_speculation", ice_lake, 0.1);
    check_value("spr", "frontend_bound", "400=6000 19c=1300 10ad=100", 0.2);
    check_value("spr", "fetch_latency", "400=6000 600019c=150 10ad=300", 0.1);
    check_value("srf", "retiring", "0=1000 72=1500", 0.25);
    /* 6,000 slots on a P-core, and 1,000 cycles on an E-core. */
    check_value("adl", "retiring", "400=6000 2c2=3000 0=1000 c2=1400", 0.4);
    check_value("adl", "memory_bound", "400=6000 10a4=1500", 0.25);

    /* Intel takes the cycles with three operations, and not two, once ipc is over 1.8. */
    const char *ivy_bridge =
        "0=1000 23c=1 13c=1 19c=0 10e=2000 100030d=0 400019c=0 60006a3=200 8a2=0 "
        "40004a3=300 10001b1=700 20001b1=600 30001b1=200 15e=50";
    check_value("ivb", "memory_bound", arena_printf(&arena, "%s 1=1000", ivy_bridge), 0.25);
    check_value("ivb", "memory_bound", arena_printf(&arena, "%s 1=1900", ivy_bridge), 0.125);

    const char *neoverse = "0=1000 3a=900 3b=1000 3f=3000 3e=2000 3d=1000 10=10";
    check_value("arm_v2", "frontend_bound", neoverse, 0.24);
    check_value("arm_v1", "frontend_bound", neoverse, 0.21);
    check_value("arm_n2", "backend_bound", neoverse, 0.17);
    check_value("arm_n2", "retiring", neoverse, 0.36);
    check_value("arm_n2_r0p2", "retiring", neoverse, 0.54);
    check_value("arm_n2_r0p2", "bad_speculation", neoverse, 0.1);
}

/* A slip in a key or a CPU's name would otherwise define a preset that nothing lists or tests. */
static void check_line(void *catalog, const struct ini_line *line)
{
    CHECK(line->kind != INI_MALFORMED);
    /* The plain form that presets.c reads: no quotes, and no comment after a value. */
    if (line->kind == INI_KEY)
        CHECK(strstr(preset_text(), arena_printf(&arena, "\n%s =%s%s\n", line->key,
                                                 *line->value ? " " : "", line->value)));
    if (line->kind == INI_CONTINUATION)
        CHECK(strstr(preset_text(), arena_printf(&arena, "\n    %s\n", line->value)));
    if (line->kind == INI_SECTION || same_word(line->key, "needs"))
        return;
    char *rest = arena_strdup(&arena, line->value);
    for (const char *cpu; same_word(line->key, "cpus") && (cpu = strsep(&rest, ", "));) {
        if (*cpu && *cpu != '*')
            CHECK_TEXT(known_cpu_named(catalog, cpu) ? known_cpu_named(catalog, cpu)->name : "",
                       cpu);
    }
    if (same_word(line->key, "cpus"))
        return;
    size_t length = strcspn(line->key, ".");
    CHECK(preset_find(catalog, arena_strndup(&arena, line->key, length))->about);
    CHECK(strstr(" .about .caveat .fallback .metric .ratio ",
                 arena_printf(&arena, "%s ", line->key + length)));
}

int main(void)
{
    struct catalog catalog = {.arena = &arena, .cpu_model = "armv8"};
    ini_file_parse(&arena, preset_text(), strlen(preset_text()), check_line, &catalog);
    test_cpus();
    test_codes();
    test_formulas();
    return 0;
}
