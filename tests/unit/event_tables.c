/* The vendors' lists: every entry, the CPUs' ids, and what they cost a process that needs none. */
#include <sys/mman.h>

#include "config/plan.h"
#include "events/cpu_model.h"
#include "random_text.h"
#include "scratch_files.h"

static struct arena arena;

static struct catalog *catalog_for(const char *model)
{
    static struct catalog *catalogs;
    static size_t count;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(catalogs[i].cpu_model, model) == 0)
            return &catalogs[i];
    }
    struct catalog *catalog = ARENA_PUSH(&arena, catalogs, count);
    *catalog = (struct catalog){.arena = &arena, .cpu_model = arena_strdup(&arena, model)};
    return catalog;
}

static const char *code_of(struct catalog *catalog, const char *name)
{
    struct named_event event = catalog_resolve(catalog, name);
    if (event.problem)
        return event.problem;
    CHECK(event.part_count == 1 && event.parts[0].factor == 1);
    const char *codes = "";
    for (size_t i = 0; i < event.parts[0].raw_event.encoding_count; i++) {
        const struct event_encoding *encoding = &event.parts[0].raw_event.encodings[i];
        CHECK(!encoding->exclude_user && encoding->exclude_kernel);
        codes =
            arena_printf(&arena, encoding->config1 ? "%s%s%" PRIx64 ":%" PRIx64 : "%s%s%" PRIx64,
                         codes, i ? " " : "", encoding->config, encoding->config1);
    }
    return codes;
}

static void check_entry(const char *cpu, const char *name, const char *code)
{
    struct catalog *catalog = catalog_for(cpu);
    const char *column = catalog_resolve(catalog, name).name;
    const char *lower = word_in_lower_case(&arena, name);
    const char *const spellings[] = {name, lower, column, arena_printf(&arena, "cpu/%s/", lower)};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        CHECK_TEXT(arena_printf(&arena, "%s %s %s", cpu, name, code_of(catalog, spellings[i])),
                   arena_printf(&arena, "%s %s %s", cpu, name, code));
    CHECK_TEXT(catalog_resolve(catalog, lower).name, column);
    CHECK(!catalog->wanted_library);
}

/* Reads the table line by line, as the product does not. */
static void test_every_entry(void)
{
    const struct event_table *table = known_cpus(catalog_for("nhm"))->tables[0];
    CHECK(!event_table_fault(&arena, table));
    char *rest = arena_strdup(&arena, table->start);
    const char *head = NULL;
    size_t entries = 0;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (*line++ != ' ') {
            head = line - 1;
            continue;
        }
        const char *ending = strsep(&line, " ");
        const char *code = strsep(&line, " ");
        const char *name = arena_printf(&arena, "%s%s", head, ending[1] ? ending : "");
        for (const char *cpu; (cpu = strsep(&line, " ")); entries++)
            check_entry(cpu, name, code);
    }
    CHECK(entries > 19000);
    CHECK(!catalog_resolve(catalog_for("spr"), "AAA").part_count);
    CHECK(!catalog_resolve(catalog_for("spr"), "__Z").part_count);
}

/* The codes are from the vendors' JSON. libpfm4 4.13 gives the first six another event's. */
static void test_known_codes(void)
{
    static const char *const cases[][3] = {
        {"spr", "INT_MISC.UNKNOWN_BRANCH_CYCLES", "40ad:7"},
        {"spr", "UOPS_RETIRED.MS", "4c2:8"},
        {"spr", "MEM_TRANS_RETIRED.STORE_SAMPLE", "2cd"},
        {"icl", "MEM_LOAD_MISC_RETIRED.UC", "4d4"},
        {"hsw", "L2_RQSTS.DEMAND_DATA_RD_HIT", "c124"},
        {"hsw", "hsw::L2_RQSTS:RFO_HIT:c=2", "200c224"},
        {"spr", "L2_RQSTS.MISS", "3f24"},
        {"spr", "ocr.demand_data_rd.l3_hit", "12a:3f803c0001"},
        {"spr", "cpu_clk_unhalted.c01", "10ec"},
        {"spr", "UOPS_RETIRED.STALLS:c=3:i=0", "30002c2"},
        {"skl", "CPU_CLK_UNHALTED.THREAD_P:t", "20003c"},
        {"srf", "INST_RETIRED:ANY", "c0"},
        {"adl", "CPU_CLK_UNHALTED:THREAD", "3c 3c"},
        {"adl", "BR_INST_RETIRED.COND", "11c4 7ec4"},
        {"adl", "cpu_atom/br_inst_retired.cond/", "7ec4"},
        {"adl", "adl_glc::BR_INST_RETIRED:COND", "11c4"},
        {"adl", "cpu_core/uops_issued.any,cmask=2,inv/", "28001ae"},
        {"zen5", "de_no_dispatch_per_slot.smt_contention", "1000060a0"},
        {"zen2", "ex_ret_brn:e:c1", "10400c2"},
        {"arm_v2", "stall_slot_frontend", "3e"},
        {"arm_a64fx", "FP_DP_SCALE_OPS_SPEC", "80c6"},
        {"arm_ac53", "L1D_CACHE_REFILL", "3"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct catalog catalog = {.arena = &arena,
                                  .cpu_model = cases[i][0],
                                  .may_load_libraries = true,
                                  .describes = true};
        CHECK_TEXT(code_of(&catalog, cases[i][1]), cases[i][2]);
        catalog_close(&catalog);
    }
}

/* The ids are from Linux's intel-family.h, amd.c and cputype.h. */
static void test_ids(void)
{
    static const char *const cases[][2] = {
        {"intel/6/55/4", "skx"},    {"intel/6/55/7", "clx"},     {"intel/6/9e/d", "skl"},
        {"intel/6/cf/2", "emr"},    {"intel/6/b7/1", "adl"},     {"intel/6/be/0", "adl_n"},
        {"intel/6/dd/0", "intel"},  {"intel/13/1/0", "intel"},   {"amd/17/1/2", "zen1"},
        {"amd/17/71/0", "zen2"},    {"amd/19/30/1", "zen3"},     {"amd/19/61/2", "zen4"},
        {"amd/19/a0/2", "zen4"},    {"amd/1a/11/0", "zen5"},     {"amd/1a/50/0", "zen6"},
        {"amd/1b/0/0", "amd"},      {"arm/41/d0c/31", "arm_n1"}, {"arm/41/d49/0", "arm_n2_r0p2"},
        {"arm/41/d49/3", "arm_n2"}, {"arm/41/d4f/1", "arm_v2"},  {"arm/41/d8e/0", "armv8"},
        {"arm/61/23/0", "apple"},   {"sapphirerapids", "spr"},   {"AMD64_FAM19H_ZEN4", "zen4"},
        {"wsm_dp", "wsm_dp"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_TEXT(catalog_cpu(catalog_for(cases[i][0])).name, cases[i][1]);
    CHECK(!known_cpu_named(catalog_for("nhm"), "intel/6/17/6")); /* Core 2 */
    CHECK(!catalog_cpu(catalog_for("gnr")).limitation);
    CHECK(strstr(catalog_cpu(catalog_for("intel/6/dd/0")).limitation, "architectural"));
}

/* The default events and the generic names must not fault on a table that cannot be read. */
static void test_untouched(void)
{
    extern const char __start_embedded_config[], __stop_embedded_config[];
    uintptr_t page = (uintptr_t)getpagesize();
    uintptr_t start = ((uintptr_t)__start_embedded_config + page - 1) & -page;
    size_t size = ((uintptr_t)__stop_embedded_config & -page) - start;
    CHECK(size > 200000 && mprotect((void *)start, size, PROT_NONE) == 0);
    CHECK_EQUAL(
        plan_load(&arena, &(struct plan_request){.environment = (char *[]){NULL}})->event_count, 5);
    CHECK_EQUAL(plan_for_events(&arena, "cs,LLC-loads:k,r412e,msr/tsc/")->mistake_count, 0);
    CHECK_EQUAL(mprotect((void *)start, size, PROT_READ), 0);
}

/* Whatever a user's table holds, it is refused with a reason or can be searched. */
static void test_random_tables(void)
{
    static const char *const heads[] = {"new spr - intel/6/ff own New\n",
                                        "new new - intel own N\n",
                                        "new adl_glc+new - intel/6/ff - N\n",
                                        "new adl 1 intel x N\n",
                                        "\xef\xbb\xbfnew intel 4+3 intel/,-/ own N\r\n",
                                        "new\n"};
    static const char *const pieces[] = {"A\n",
                                         "B.C\n",
                                         " .D 1c2:f new\n",
                                         " . 3 x new\r\n",
                                         " .E\n",
                                         " . 3\n",
                                         "#\n",
                                         "\n",
                                         " ",
                                         "A",
                                         ".",
                                         " .D 1 new",
                                         "\xff"};
    scratch_enter();
    const char *path = arena_printf(&arena, "%s/table", getcwd(arena_alloc(&arena, 4096), 4096));
    size_t found = 0;
    for (int round = 0; round < 1500; round++) {
        const char *text =
            arena_printf(&arena, "%s%s", heads[round % 2 ? 0 : random_below(COUNT_OF(heads))],
                         random_text(&arena, pieces, COUNT_OF(pieces), 5));
        scratch_write(path, text, strlen(text));
        struct catalog catalog = {.arena = &arena, .cpu_model = "new"};
        if (known_cpus_add_table(&catalog, path))
            continue;
        const struct known_cpu *cpu = cpu_of_core(&catalog, 0);
        const char **names = NULL;
        size_t count = event_table_names(&arena, cpu->table, cpu->listed_as, &names, 0);
        for (struct event_code code; count-- > 0; found++)
            CHECK(event_table_find(cpu->table, cpu->listed_as, names[count], &code));
    }
    CHECK(found > 5);
    scratch_leave();
}

int main(void)
{
    test_untouched();
    test_every_entry();
    test_known_codes();
    test_ids();
    test_random_tables();
    return 0;
}
