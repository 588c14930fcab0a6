/* Names into encodings, for other CPUs and on made-up sysfs trees. */
#include <ftw.h>
#include <sys/stat.h>

#include "../fuzz/properties.h"
#include "events/cpu_model.h"
#include "events/derived.h"
#include "events/native_events.h"
#include "random_text.h"

static struct arena arena;
static struct catalog catalog;
static char scratch[] = "/tmp/regionstat-sysfs-XXXXXX";

/* `tree` names a made-up /sys, which is empty until files are put in it. */
static void use(const char *model, const char *tree)
{
    catalog_close(&catalog);
    catalog = (struct catalog){.arena = &arena,
                               .cpu_model = model,
                               .sysfs = arena_printf(&arena, "%s/%s", scratch, tree),
                               .may_load_libraries = true};
}

static void put(const char *file, const char *contents)
{
    char *path = arena_printf(&arena, "%s/%s", catalog.sysfs, file);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(arena_strndup(&arena, path, (size_t)(slash - path)), 0700);
    FILE *stream = fopen(path, "w");
    CHECK(stream && fprintf(stream, "%s\n", contents) > 0 && fclose(stream) == 0);
}

static void put_pmu(const char *pmu, const char *file, const char *contents)
{
    put(arena_printf(&arena, "bus/event_source/devices/%s/%s", pmu, file), contents);
}

static void put_core(const char *pmu, const char *type, const char *event_bits)
{
    put_pmu(pmu, "type", type);
    put_pmu(pmu, "cpus", "0-3");
    put_pmu(pmu, "format/event", event_bits);
    put_pmu(pmu, "format/umask", "config:8-15");
}

/* The encoding of a one-part event, or the problem after '?' (unavailable) or '!' (mistaken). */
static const char *outcome(const char *name)
{
    struct named_event event = catalog_resolve(&catalog, name);
    if (event.problem)
        return arena_printf(&arena, "%c%s", event.verdict == EVENT_MISTAKEN ? '!' : '?',
                            event.problem);
    CHECK_EQUAL(event.part_count, 1);
    char buffer[512];
    struct text text = TEXT_IN(buffer);
    raw_event_format(&text, &event.parts[0].raw_event);
    return arena_strdup(&arena, text_string(&text));
}

#define CHECK_STARTS(name, start) \
    CHECK_TEXT(arena_strndup(&arena, outcome(name), strnlen(outcome(name), strlen(start))), start)

static struct raw_event raw_event_of(const char *name)
{
    struct named_event event = catalog_resolve(&catalog, name);
    CHECK_EQUAL(event.part_count, 1);
    return event.parts[0].raw_event;
}

static const char *formula_of(const char *metric)
{
    return metric_expand(&catalog, catalog_find_definition(&catalog, metric)).text;
}

/* The codes are those of linux/perf_event.h and the vendors' event lists. */
static void test_spellings(void)
{
    use("ivb_ep", "empty");
    const char *const same[] = {
        "LLC_MISSES", "ivb_ep::llc_misses",        "LONGEST_LAT_CACHE.MISS", "R412E",
        "r0x412e:u",  "CPU/event=0x2E, umask=65/", "cpu/config=0x412e/u"};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        CHECK_TEXT(outcome(same[i]), "type=4 config=0x412e user");
    CHECK_TEXT(outcome("L2_LINES_IN:I"), "type=4 config=0x1f1 user");
    CHECK_TEXT(outcome("UOPS_ISSUED.ANY:c1:i1:uk"), "type=4 config=0x180010e user kernel");
    CHECK_TEXT(outcome("UOPS_ISSUED:ANY:k=1:cmask=1:inv"), "type=4 config=0x180010e kernel");
    CHECK_TEXT(outcome("CPU_CLK_UNHALTED.REF_TSC"), "type=4 config=0x300 user");
    CHECK_TEXT(outcome("cpu/event=0xb7,umask=1,offcore_rsp=0x10001/"),
               "type=4 config=0x1b7 config1=0x10001 user");
    CHECK_TEXT(outcome("llc-store-misses"), "type=3 config=0x10102 user");
    CHECK_TEXT(outcome("PERF_COUNT_HW_BRANCH_MISSES"), "type=0 config=0x5 user");
    CHECK_TEXT(outcome("perf::CONTEXT-SWITCHES:u=1:k=1"), "type=1 config=0x3 user kernel");
    CHECK_TEXT(outcome("L1-dcache-misses"), "type=3 config=0x10000 user");
    CHECK_TEXT(outcome("L1D_PEND_MISS:EDGE"), outcome("L1D_PEND_MISS:PENDING:e:c=1"));
    CHECK_TEXT(outcome("INST_RETIRED"), "type=4 config=0xc0 user");
    CHECK_STARTS("L1D_CACHE_REFILL", "?not on this CPU (Intel Ivy Bridge EP); it exists on Arm");
    CHECK_STARTS("PAPI_VEC_XP", "!'PAPI_VEC_XP' is not among the presets");
    CHECK_STARTS("papi_ca_shr", "?regionstat has no definition of this PAPI preset");
    CHECK_STARTS("cs:u", "!context-switches is not counted by mode");
    CHECK_STARTS("cpu/event=2e/", "!in 'cpu/event=2e/', event takes a number");
    CHECK_STARTS("cpu/event=1,umask=0x100/",
                 "!in 'cpu/event=1,umask=0x100/', umask=0x100 does not fit");
    CHECK_TEXT(outcome("cpu/evnet=1/"),
               "!in 'cpu/evnet=1/', the cpu PMU has no term 'evnet' here; did you mean 'event'?");
    CHECK_EQUAL(raw_event_of("page-faults:u").source, SOURCE_USER_FAULTS);
    CHECK_EQUAL(raw_event_of("page-faults:uk").source, SOURCE_POLLED);

    use("amd64_fam19h_zen4", "empty");
    CHECK_TEXT(outcome("cpu/event=0x1a0,umask=0x1e/"), "type=4 config=0x100001ea0 user");
    CHECK_TEXT(outcome("DISPATCH_STALLS_1:BE_STALLS"), "type=4 config=0x100001ea0 user");
    CHECK_STARTS("INST_RETIRED.ANY_P", "?not on this CPU");
    CHECK(!raw_event_of("r400").is_slots);

    use("spr", "empty");
    CHECK_TEXT(outcome("TOPDOWN.BAD_SPEC_SLOTS"), "type=4 config=0x4a4 user");
    CHECK(raw_event_of("TOPDOWN.SLOTS").is_slots && raw_event_of("topdown-be-bound").needs_slots);
}

static void use_alder_lake(const char *tree)
{
    use(NULL, tree);
    catalog.cpu_id = "intel/6/97/2";
}

static void test_hybrid(void)
{
    use_alder_lake("hybrid");
    put_core("cpu_atom", "10", "config:0-7");
    put_core("cpu_core", "4", "config:0-7");
    put_pmu("cpu_core", "format/frontend", "config1:0-23");
    put_pmu("cpu_core", "events/slots", "event=0x00,umask=0x4");
    static const char *const metrics[][3] = {
        {"events/topdown-retiring", "event=0x00,umask=0x80", "event=0xc2,umask=0x0"},
        {"events/topdown-bad-spec", "event=0x00,umask=0x81", "event=0x73,umask=0x0"},
        {"events/topdown-fe-bound", "event=0x00,umask=0x82", "event=0x71,umask=0x0"},
        {"events/topdown-be-bound", "event=0x00,umask=0x83", "event=0x74,umask=0x0"}};
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        put_pmu("cpu_core", metrics[i][0], metrics[i][1]);
        put_pmu("cpu_atom", metrics[i][0], metrics[i][2]);
    }
    CHECK_TEXT(outcome("instructions"),
               "type=0 config=0x400000001 user | type=0 config=0xa00000001 user");
    CHECK_TEXT(outcome("LLC-loads:k"),
               "type=3 config=0x400000002 kernel | type=3 config=0xa00000002 kernel");
    CHECK_TEXT(outcome("rc4"), "type=4 config=0xc4 user | type=10 config=0xc4 user");
    CHECK_TEXT(outcome("cpu/event=0xc4/"), outcome("rc4"));
    CHECK_TEXT(outcome("cpu_atom/event=0xc4/"), "type=10 config=0xc4 user");
    CHECK_EQUAL(raw_event_of("cpu_atom/event=0xc4/").encodings[0].core_type, 1);
    CHECK(!catalog_resolve(&catalog, "rc4").caveat);
    CHECK(strstr(catalog_resolve(&catalog, "cpu_atom/event=0xc4/").caveat, "some kinds of core"));
    CHECK_TEXT(outcome("cpu/event=1,frontend=2/"), "type=4 config=0x1 config1=0x2 user");
    CHECK_TEXT(outcome("topdown-retiring"), "type=4 config=0x8000 user | type=10 config=0xc2 user");
    struct raw_event retiring = raw_event_of("topdown-retiring");
    CHECK(retiring.encodings[0].needs_slots && !retiring.encodings[1].needs_slots);
    CHECK(raw_event_of("slots").is_slots);

    /* As perf takes them. */
    CHECK_TEXT(outcome("cpu_core/cycles/"), "type=0 config=0x400000000 user");
    CHECK_TEXT(outcome("cpu_atom/branches/k"), "type=0 config=0xa00000004 kernel");
    CHECK_TEXT(outcome("cpu_core/L1-dcache-load-misses/"), "type=3 config=0x400010000 user");
    CHECK_TEXT(outcome("cpu_core/r1a8/"), "type=4 config=0x1a8 user");
    CHECK_TEXT(outcome("cpu/r0x1a8/"), "type=4 config=0x1a8 user | type=10 config=0x1a8 user");
    CHECK_TEXT(outcome("cpu/slots/"), "type=4 config=0x400 user");
    CHECK_TEXT(outcome("cpu_atom/slots/"), "?cpu_atom does not have slots");
    CHECK_TEXT(outcome("cpu_atom/L1D.REPLACEMENT/"), "?cpu_atom does not have L1D:REPLACEMENT");
    CHECK_STARTS("cpu_core/page-faults/", "!page-faults is no event of a core");
    CHECK_STARTS("cpu_core/cycles,umask=1/",
                 "!in 'cpu_core/cycles,umask=1/', cycles is not one code");
    CHECK_TEXT(catalog_resolve(&catalog, "cpu/event=0x3c,name='My.x'/u").name, "My.x");
    CHECK_TEXT(outcome("cpu_atom/name=x,event=0x3c/"), "type=10 config=0x3c user");
    CHECK_STARTS("cpu/event=1,name='=1+1'/", "!name= takes a letter");
    CHECK_STARTS("cpu/event=1,name=/", "!name= takes a letter");

    /* A preset is each kind's own events, and a ratio's two sides are of the same kinds. */
    CHECK_TEXT(outcome("PAPI_BR_CN"), "type=4 config=0x11c4 user | type=10 config=0x7ec4 user");
    CHECK(strstr(catalog_resolve(&catalog, "PAPI_DP_OPS").caveat, "core only: cpu_core"));
    CHECK_TEXT(formula_of("retiring"), "slots_retiring / pipeline_slots");
    CHECK_TEXT(formula_of("heavy_operations"), "UOPS_RETIRED:HEAVY / cpu_core/pipeline_slots/");

    /* A newer model gets top-down from the kernel's own events. */
    use(NULL, "hybrid");
    catalog.cpu_id = "intel/6/c6/2";
    CHECK_TEXT(formula_of("retiring"), "topdown-retiring / pipeline_slots");
    CHECK_EQUAL(catalog_resolve(&catalog, "pipeline_slots").part_count, 4);
    CHECK_TEXT(outcome("INST_RETIRED:ANY"), "type=4 config=0xc0 user | type=10 config=0xc0 user");
    CHECK_STARTS("PAPI_L2_DCM", "?not defined: regionstat has no event list for a newer Intel CPU");

    /* Linux 6.1 on a model without E-cores. */
    use_alder_lake("no-e-cores");
    put_core("cpu_core", "4", "config:0-7");
    put_core("cpu_atom", "10", "config:0-7");
    put_pmu("cpu_atom", "cpus", "");
    CHECK_TEXT(outcome("cycles"), "type=0 config=0x0 user");
    CHECK_TEXT(outcome("cpu_core/br_inst_retired.cond/"), "type=4 config=0x11c4 user");
    CHECK_STARTS("cpu_atom/cycles/", "?there is no PMU 'cpu_atom' here");

    /* Without `slots`, the kernel would take the code for an ordinary event and count nothing. */
    use_alder_lake("hybrid-guest");
    put_core("cpu_core", "4", "config:0-7");
    CHECK_STARTS("r8000", "?the kernel offers no top-down counters");
    CHECK_TEXT(outcome("pipeline_slots"), "type=4 config=0x1a4 user");
}

static void test_arm(void)
{
    use(NULL, "arm");
    put_core("armv8_cortex_a55", "8", "config:0-15");
    put_core("armv8_cortex_a76", "9", "config:0-15");
    put_pmu("armv8_cortex_a55", "events/l1d_cache_refill", "event=0x0003");
    put_pmu("armv8_cortex_a55", "events/ld_retired", "event=0x0006");
    put_pmu("armv8_cortex_a76", "events/l1d_cache_refill", "event=0x0003");
    CHECK_TEXT(outcome("PAPI_L1_DCM"), "type=8 config=0x3 user | type=9 config=0x3 user");
    CHECK_TEXT(outcome("PAPI_LD_INS"), "type=8 config=0x6 user");
    CHECK_TEXT(outcome("PAPI_L3_TCM"), "?this Arm core does not implement the event");
    CHECK_TEXT(outcome("r2a"), "type=8 config=0x2a user | type=9 config=0x2a user");

    /* Each cluster is known by its own id, and generic events go by code, as before Linux 6.6. */
    use(NULL, "arm");
    put_pmu("armv8_cortex_a76", "cpus", "4-7");
    put("devices/system/cpu/cpu0/regs/identification/midr_el1", "0x00000000412fd050");
    put("devices/system/cpu/cpu4/regs/identification/midr_el1", "0x00000000414fd0b0");
    put_pmu("armv8_cortex_a55", "events/inst_retired", "event=0x0008");
    put_pmu("armv8_cortex_a76", "events/inst_retired", "event=0x0008");
    CHECK_TEXT(catalog_cpu(&catalog).description, "Arm Cortex-A55 and Arm Cortex-A76");
    CHECK_TEXT(outcome("instructions"), "type=8 config=0x8 user | type=9 config=0x8 user");
    CHECK_TEXT(outcome("cache-misses"), "type=8 config=0x3 user | type=9 config=0x3 user");
    struct named_event loads = catalog_resolve(&catalog, "PAPI_LD_INS");
    CHECK_TEXT(loads.formula, "on armv8_cortex_a55, LD_RETIRED; on armv8_cortex_a76, LD_SPEC");
    CHECK(loads.part_count == 2 && loads.parts[1].raw_event.encodings[0].config == 0x70);

    use(NULL, "apple");
    put_core("apple_icestorm_pmu", "8", "config:0-7");
    put_core("apple_firestorm_pmu", "9", "config:0-7");
    put_pmu("apple_icestorm_pmu", "events/cycles", "event=0x0002");
    put_pmu("apple_firestorm_pmu", "events/cycles", "event=0x0002");
    CHECK_TEXT(outcome("PAPI_TOT_CYC"),
               "type=8 config=0x2 user host | type=9 config=0x2 user host");
    CHECK_TEXT(outcome("apple_firestorm_pmu/r8c/"), "type=9 config=0x8c user host");
    CHECK_STARTS("PAPI_L1_DCM", "?not defined: regionstat has no event list for an Apple core");
}

static void test_other_pmus(void)
{
    use(NULL, "server");
    put_pmu("msr", "type", "11");
    put_pmu("msr", "format/event", "config:0-63");
    put_pmu("msr", "events/smi", "event=0x04");
    put_pmu("hisi_l3c", "type", "12");
    put_pmu("hisi_l3c", "cpumask", "0");
    put("kernel/tracing/events/syscalls/sys_enter_write/id", "712");
    CHECK_TEXT(outcome("msr/smi/"), "type=11 config=0x4 user kernel");
    CHECK_EQUAL(raw_event_of("msr/smi/").source, SOURCE_POLLED);
    CHECK_STARTS("msr/smi/u", "!msr/smi/ is not counted by mode");
    CHECK_STARTS("msr/aperf/", "?the msr PMU has no event 'aperf' here");
    CHECK_EQUAL(raw_event_of("hisi_l3c/config=1/").source, SOURCE_SOCKET);
    CHECK_TEXT(outcome("SYSCALLS:sys_enter_write"), "type=2 config=0x2c8 user kernel");
    CHECK_TEXT(
        outcome("syscalls:sys_enter_wirte"),
        "!unknown tracepoint 'syscalls:sys_enter_wirte'; did you mean 'syscalls:sys_enter_write'?");
    use(NULL, "empty");
    CHECK_STARTS("sched:sched_switch", "?tracepoints need tracefs");
}

static void test_random(void)
{
    static const char *const heads[] = {
        "cycles",           "cs",          "r", "cpu/",        "L2_RQSTS",
        "nhm::L1D",         "PAPI_L2_DCM", "x", "cpu_atom/r1", "cpu_core/PAPI_L2_DCM",
        "cpu/L2_RQSTS.MISS"};
    static const char *const pieces[] = {
        ":u",     ":k", "k", ":i", ":c=1", ":c=999", ".MISS", ":REPL", "event=1", ",umask=0x2",
        ",name=", "'",  "/", ":",  "::",   "=",      "c0",    " ",     "\"",      "\xff"};
    for (int round = 0; round < 2000; round++) {
        if (round % 1000 == 0)
            use(round ? "adl" : "nhm", "empty");
        check_any_name(&catalog, arena_printf(&arena, "%s%s", RANDOM_OF(heads),
                                              random_text(&arena, pieces, COUNT_OF(pieces), 3)));
    }
}

/* Whatever a slip in a name, the name that is suggested works. */
static void test_hints(const char *model)
{
    use(model, "empty");
    const char **names = NULL;
    size_t count = native_event_names(&catalog, &names);
    size_t hints = 0;
    for (int round = 0; round < 40; round++) {
        char *name = arena_strdup(&arena, names[random_below((uint32_t)count)]);
        name[random_below((uint32_t)strlen(name))] = 'q';
        const char *hint = strstr(outcome(name), "did you mean '");
        if (!hint)
            continue;
        hint = strchr(hint, '\'') + 1;
        CHECK_STARTS(arena_strndup(&arena, hint, strcspn(hint, "'")), "type=");
        hints++;
    }
    CHECK(hints > 30);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

int main(void)
{
    CHECK(mkdtemp(scratch));
    test_spellings();
    test_hybrid();
    test_arm();
    test_other_pmus();
    test_random();
    test_hints("zen5");
    test_hints("zen3");
    test_hints("spr");
    test_hints("arm_v2");
    catalog_close(&catalog);
    return nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
