/* Socket events and their presets, against made-up copies of what Linux's drivers put in sysfs. */
#include <inttypes.h>
#include <sys/stat.h>

#include "config/plan.h"
#include "events/socket_events.h"
#include "scratch_files.h"

static struct arena arena;
static struct catalog catalog;

static void use(const char *cpu_id)
{
    static int count;
    catalog = (struct catalog){
        .arena = &arena, .cpu_id = cpu_id, .sysfs = arena_printf(&arena, "sys%d", ++count)};
}

static void put(const char *pmu, const char *file, const char *text)
{
    char *path =
        arena_printf(&arena, "%s/bus/event_source/devices/%s/%s", catalog.sysfs, pmu, file);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    scratch_write(path, text, strlen(text));
}

static void put_box(const char *pmu, const char *event_bits, const char *umask_bits)
{
    put(pmu, "type", "20\n");
    put(pmu, "cpumask", "0,28\n");
    put(pmu, "format/event", event_bits);
    if (umask_bits)
        put(pmu, "format/umask", umask_bits);
}

static void put_intel_boxes(const char *pmu, int count)
{
    for (int i = 0; i < count; i++)
        put_box(arena_printf(&arena, "%s_%d", pmu, i), "config:0-7", "config:8-15");
}

/* Each part as FACTOR*CONFIG*BOXES, or the problem. */
static const char *parts_of(const char *name)
{
    struct named_event event = catalog_resolve(&catalog, name);
    const char *text = event.problem ? event.problem : "";
    for (size_t i = 0; i < event.part_count; i++) {
        struct socket_box *boxes = NULL;
        size_t count = socket_event_boxes(&catalog, event.parts[i].raw_event.name, &boxes);
        CHECK(count > 0 && event.of_socket);
        text = arena_printf(&arena, "%s%s%d*%" PRIx64 "*%zu", text, i ? " " : "",
                            event.parts[i].factor, boxes->encoding.config, count);
    }
    return text;
}

/* The codes are those of arch/x86/events/intel/uncore_snb*.c, and of perf's lists. */
static void test_intel(void)
{
    static const struct {
        const char *ids[6];
        const char *parts;
    } servers[] = {
        {{"intel/6/3f/2", "intel/6/55/4", "intel/6/55/7", "intel/6/55/b"}, "64*304*6 64*c04*6"},
        {{"intel/6/6a/6", "intel/6/6c/1"}, "64*f04*6 64*3004*6"},
        {{"intel/6/8f/8", "intel/6/cf/2"}, "64*cf05*6 64*f005*6"},
        {{"intel/6/ad/1", "intel/6/af/3", "intel/6/dd/0"},
         "64*cf05*6 64*f005*6 64*cf06*6 64*f006*6"},
    };
    for (size_t i = 0; i < COUNT_OF(servers); i++) {
        for (const char *const *id = servers[i].ids; *id; id++) {
            use(*id);
            put_intel_boxes("uncore_imc", 6);
            put_intel_boxes("uncore_imc_free_running", 3);
            for (int box = 0; box < 6 && strstr(*id, "/dd/"); box++)
                put(arena_printf(&arena, "uncore_imc_%d", box), "events/cas_count_read_sch0",
                    "event=0x05,umask=0xcf");
            CHECK_TEXT(parts_of("dram_bytes"), servers[i].parts);
        }
    }
    for (const char *const *id =
             STRINGS("intel/6/5e/3", "intel/6/a5/2", "intel/6/7e/5", "intel/6/a7/1");
         *id; id++) {
        use(*id);
        put_box("uncore_imc", "config:0-7", NULL);
        CHECK_TEXT(parts_of("dram_bytes"), "64*1*1 64*2*1");
    }
    for (const char *const *id = STRINGS("intel/6/8c/1", "intel/6/97/2", "intel/6/be/0",
                                         "intel/6/aa/4", "intel/6/bd/1", "intel/6/c6/2");
         *id; id++) {
        use(*id);
        put("cpu_core", "type", "4");
        put("cpu_core", "cpus", "0-7");
        put("cpu_atom", "type", "10");
        put("cpu_atom", "cpus", strstr(*id, "/8c/") || strstr(*id, "/be/") ? "" : "8-15");
        put_intel_boxes("uncore_imc", 2);
        put_intel_boxes("uncore_imc_free_running", 2);
        CHECK_TEXT(parts_of("dram_bytes"), "64*20ff*2 64*30ff*2");
    }
}

static void test_amd(void)
{
    use("amd/17/31/0");
    put_box("amd_df", "config:0-7,32-35,59-60", "config:8-15");
    CHECK_TEXT(parts_of("dram_bytes"), "64*3807*1 64*3847*1 64*3887*1 64*38c7*1 64*100003807*1 "
                                       "64*100003847*1 64*100003887*1 64*1000038c7*1");
    use("amd/19/11/1");
    put_box("amd_df", "config:0-7,32-37", "config:8-15,24-27");
    CHECK(word_after(parts_of("dram_bytes"), "64*f00fe1f*1 64*f00ff1f*1 64*f00fe5f*1 "));
    CHECK(word_ends_with(parts_of("dram_bytes"), " 64*20f00ffdf*1"));
    for (const char *const *id = STRINGS("amd/19/11/1", "amd/19/61/2", "amd/1a/2/1"); *id; id++) {
        use(*id);
        put_box("amd_df", "config:0-7,32-37", "config:8-15,24-27");
        for (int i = 0; i < 24; i++)
            put_box(arena_printf(&arena, "amd_umc_%d", i), "config:0-7", NULL);
        CHECK_TEXT(parts_of("dram_bytes"), "64*a*24");
    }
    /* A Ryzen's data fabric is not EPYC's. */
    use("amd/19/61/2");
    put_box("amd_df", "config:0-7,32-37", "config:8-15,24-27");
    struct named_event fills = catalog_resolve(&catalog, "dram_bytes");
    CHECK(!fills.of_socket && fills.part_count == 1 && fills.parts->factor == 64);
    CHECK_EQUAL(fills.parts->raw_event.encodings->config, 0x4844);
    CHECK(strstr(fills.caveat, "leaves out write-backs") &&
          strstr(fills.caveat, "no PMU 'amd_umc'"));
}

static void test_spellings(void)
{
    use("intel/6/55/4");
    put_intel_boxes("uncore_imc", 12);
    for (int i = 0; i < 12; i++) {
        const char *box = arena_printf(&arena, "uncore_imc_%d", i);
        put(box, "events/cas_count_read", "event=0x04,umask=0x03\n");
        put(box, "events/cas_count_read.scale", "6.103515625e-5\n");
        put(box, "events/cas_count_read.unit", "MiB\n");
    }
    for (const char *const *name = STRINGS(
             "uncore_imc/cas_count_read/", "UNCORE_IMC/CAS_COUNT_READ/", "imc/cas_count_read/",
             "uncore_imc_*/cas_count_read/", "uncore_imc/cas_count_read,name=reads/");
         *name; name++) {
        CHECK_TEXT(parts_of(*name), "1*304*12");
        CHECK_TEXT(catalog_resolve(&catalog, *name).unit, "MiB");
    }
    CHECK_TEXT(parts_of("uncore_imc_1/cas_count_read/"), "1*304*1");
    CHECK(!catalog_resolve(&catalog, "uncore_imc/event=4,umask=3/").unit);
    CHECK(strstr(parts_of("uncore_imc/cas_count_raed/"), "did you mean 'cas_count_read'?"));
    CHECK(strstr(parts_of("uncore_icm/cas_count_read/"), "did you mean 'uncore_imc'?"));
    CHECK(strstr(parts_of("uncore_imc/event=0x100/"), "does not fit"));
    CHECK(strstr(parts_of("uncore_imc/cas_count_read/u"), "is not counted by mode"));
    CHECK(strstr(parts_of("package_joules"), "no PMU 'power' here; it needs the module rapl"));
}

static const struct plan *plan_of(const char *config)
{
    scratch_write("job.ini", config, strlen(config));
    char *environment[] = {"REGIONSTAT_CONFIG=job.ini", NULL};
    return plan_load(&arena,
                     &(struct plan_request){.environment = environment, .sysfs = catalog.sysfs});
}

/* With test_spellings()' sysfs. */
static void test_formulas(void)
{
    const struct plan *plan = plan_of("[metrics]\nmib = uncore_imc/cas_count_read/ / calls\n");
    CHECK(plan->mistake_count == 0 && plan->has_socket_events);
    CHECK_TEXT(plan->metrics->text, "uncore_imc/cas_count_read/ / calls");
    plan = plan_of("[events]\nmixed = uncore_imc/cas_count_read/ + page-faults\n");
    CHECK(plan->mistake_count == 1 && strstr(*plan->mistakes, "move it to [metrics]"));
    plan = plan_of("[events]\npower_ups = page-faults\n[metrics]\nhalf = power_ups/calls/2\n");
    CHECK(plan->mistake_count == 0 && !plan->has_socket_events);
}

int main(void)
{
    scratch_enter();
    test_intel();
    test_amd();
    test_spellings();
    test_formulas();
    scratch_leave();
    return 0;
}
