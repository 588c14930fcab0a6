#include "cli/commands/check/machine.h"

#include "base/clock.h"
#include "cli/commands/explain_status.h"
#include "counters/probe.h"
#include "events/core_pmus.h"
#include "events/derived.h"
#include "events/presets.h"

void check_print_fact(struct arena *arena, const struct terminal *terminal, const char *label,
                      const char *text)
{
    terminal_paragraph(terminal, STYLE_PLAIN, arena_printf(arena, "  %-18s ", label), text);
}

static bool try_adding(struct schedule_group *group, const struct event_encoding *encoding)
{
    if (group->size == MAX_GROUP_SIZE - 1)
        return false;
    group->members[group->size++].encoding = *encoding;
    bool runs = probe_group_runs(group);
    group->size -= !runs;
    return runs;
}

/* Fills a group with an event that no fixed counter takes, then sees what still fits. */
static const char *count_counters(struct arena *arena, const struct raw_event *filler,
                                  const struct plan *fixed, size_t core_type)
{
    struct schedule_member members[MAX_GROUP_SIZE] = {0};
    struct schedule_group group = {.members = members, .hardware = true};
    while (try_adding(&group, &filler->encodings[core_type]))
        continue;
    size_t general = group.size;
    for (size_t i = 0; i < fixed->raw_event_count; i++) {
        const struct raw_event *event = &fixed->raw_events[i];
        if (core_type < event->encoding_count && event->encodings[core_type].core_type == core_type)
            try_adding(&group, &event->encodings[core_type]);
    }
    return arena_printf(arena, "%zu general, %zu fixed, found by trying them%s", general,
                        group.size - general,
                        probe_watchdog_is_on() ? "; the NMI watchdog holds one more" : "");
}

/* One line for the CPU's counters, or one for each kind of core, with what and where it is. */
static void print_core(struct catalog *catalog, const struct terminal *terminal, size_t core_type,
                       const char *counters)
{
    struct arena *arena = catalog->arena;
    const struct core_pmus *cores = core_pmus(catalog);
    if (cores->count == 1) {
        check_print_fact(arena, terminal, "counters", counters);
        return;
    }
    const struct known_cpu *core = cpu_of_core(catalog, core_type);
    const char *cpus = pmu_read(catalog, cores->each[core_type].name, "cpus");
    check_print_fact(arena, terminal, cores->each[core_type].label,
                     arena_printf(arena, "%s%s%s: %s", core ? core->description : "unknown cores",
                                  cpus ? ", on CPUs " : "", cpus ? cpus : "", counters));
}

static void print_counters(struct catalog *catalog, const struct terminal *terminal)
{
    struct arena *arena = catalog->arena;
    const struct plan *fillers = plan_for_events(arena, "branch-misses,cache-misses,instructions");
    const struct plan *fixed = plan_for_events(arena, "cycles,instructions,ref-cycles,slots");
    const char *refusal = NULL;
    for (size_t i = 0; i < fillers->raw_event_count; i++) {
        const struct raw_event *filler = &fillers->raw_events[i];
        refusal = probe_refusal(arena, filler);
        if (refusal)
            continue;
        for (size_t type = 0; type < filler->encoding_count; type++)
            print_core(catalog, terminal, type, count_counters(arena, filler, fixed, type));
        return;
    }
    check_print_fact(arena, terminal, "counters", arena_printf(arena, "none: %s", refusal));
}

static const char *permissions(struct arena *arena)
{
    const char *refusal = probe_perf_refusal(arena);
    if (refusal)
        return arena_printf(arena,
                            "refused: %s. Time, task-clock, page-faults and context-switches "
                            "still count",
                            refusal);
    refusal = probe_refusal(arena, &plan_for_events(arena, "page-faults:k")->raw_events[0]);
    return refusal ? "allowed in user mode; kernel mode (:k, tracepoints, cpu-migrations) needs "
                     "kernel.perf_event_paranoid of 1 or less, or CAP_PERFMON"
                   : "allowed in user and kernel mode";
}

static void add_word(struct arena *arena, const char **list, const char *word)
{
    *list = *list ? arena_printf(arena, "%s, %s", *list, word) : word;
}

/* By what the CPU defines. Whether the kernel counts each is for `list` to try. */
static void print_sets(struct catalog *catalog, const struct terminal *terminal)
{
    struct arena *arena = catalog->arena;
    const char *defined = NULL;
    const char *lacking = NULL;
    const char **names = NULL;
    size_t count = preset_names(catalog, &names);
    size_t papi_presets = 0;
    for (size_t i = 0; i < count; i++) {
        const char **members = NULL;
        if (*names[i] == '@')
            add_word(arena,
                     set_members(catalog, preset_find(catalog, names[i]), &members) ? &defined
                                                                                    : &lacking,
                     names[i]);
        else if (word_after(names[i], "PAPI_"))
            papi_presets += catalog_resolve(catalog, names[i]).verdict == EVENT_ENCODED;
    }
    check_print_fact(arena, terminal, "sets",
                     arena_printf(arena, "%s and %zu of PAPI's presets%s%s", defined, papi_presets,
                                  lacking ? "; not " : "", lacking ? lacking : ""));
    const char *limitation = catalog_cpu(catalog).limitation;
    if (limitation)
        check_print_fact(arena, terminal, "events", limitation);
}

static void print_socket_event(struct catalog *catalog, const struct terminal *terminal,
                               const char *label, const char *name)
{
    struct named_event event = catalog_resolve(catalog, name);
    const char *refusal = status_of_name(catalog, name).refusal;
    check_print_fact(catalog->arena, terminal, label,
                     refusal           ? arena_printf(catalog->arena, "not counted: %s", refusal)
                     : event.of_socket ? "counted for each socket"
                                       : event.caveat);
}

void machine_print_other(struct catalog *catalog, const struct terminal *terminal)
{
    struct arena *arena = catalog->arena;
    struct cpu_model cpu = catalog_cpu(catalog);
    terminal_paragraph(terminal, STYLE_BOLD, "",
                       arena_printf(arena, "%s (%s)", cpu.description, cpu.name));
    print_sets(catalog, terminal);
    for (size_t type = 0; type < core_pmus(catalog)->count; type++)
        print_core(catalog, terminal, type,
                   arena_printf(arena, "%d general, %d fixed for each thread",
                                cpu.general_counters[type], cpu.fixed_counters[type]));
    check_print_fact(arena, terminal, "estimated",
                     "nothing was tried: on that CPU, a watchdog or an event that needs one "
                     "particular counter can mean more multiplexing");
}

void machine_print(struct catalog *catalog, const struct terminal *terminal)
{
    struct arena *arena = catalog->arena;
    struct cpu_model cpu = catalog_cpu(catalog);
    struct cpu_id id = cpu_id_here(catalog, 0);
    terminal_paragraph(terminal, STYLE_BOLD, "", "this machine");
    check_print_fact(
        arena, terminal, "CPU",
        arena_printf(arena, "%s (%s), id %s", cpu.description, cpu.name, cpu_id_text(arena, &id)));
    print_sets(catalog, terminal);
    check_print_fact(arena, terminal, "perf_event_open", permissions(arena));
    print_counters(catalog, terminal);
    print_socket_event(catalog, terminal, "energy", "package_joules");
    print_socket_event(catalog, terminal, "memory traffic", "dram_bytes");
    check_print_fact(arena, terminal, "clock",
                     clock_uses_cpu_ticks
                         ? "the CPU's own"
                         : "the kernel's, as it does not trust the CPU's; markers are slower");
}
