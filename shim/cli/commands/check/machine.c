#include "cli/commands/check/machine.h"

#include "base/clock.h"
#include "counters/probe.h"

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
    struct schedule_group group = {
        .members = members, .hardware = true, .needs_read = filler->encoding_count > 1};
    while (try_adding(&group, &filler->encodings[core_type]))
        continue;
    size_t general = group.size;
    for (size_t i = 0; i < fixed->raw_event_count; i++) {
        if (core_type < fixed->raw_events[i].encoding_count)
            try_adding(&group, &fixed->raw_events[i].encodings[core_type]);
    }
    return arena_printf(arena, "%zu general, %zu fixed, found by trying them%s", general,
                        group.size - general,
                        probe_watchdog_is_on() ? "; the NMI watchdog holds one more" : "");
}

static void print_counters(struct arena *arena, const struct terminal *terminal)
{
    const struct plan *fillers = plan_for_events(arena, "branch-misses,cache-misses,instructions");
    const struct plan *fixed = plan_for_events(arena, "cycles,instructions,ref-cycles,slots");
    const char *refusal = NULL;
    for (size_t i = 0; i < fillers->raw_event_count; i++) {
        const struct raw_event *filler = &fillers->raw_events[i];
        refusal = probe_refusal(arena, filler);
        if (refusal)
            continue;
        for (size_t type = 0; type < filler->encoding_count; type++) {
            const char *label = filler->encoding_count > 1
                                    ? arena_printf(arena, "core type %zu", type + 1)
                                    : "counters";
            check_print_fact(arena, terminal, label, count_counters(arena, filler, fixed, type));
        }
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

void machine_print(struct arena *arena, const struct terminal *terminal,
                   const struct cpu_model *cpu)
{
    terminal_paragraph(terminal, STYLE_BOLD, "", "this machine");
    check_print_fact(arena, terminal, "CPU",
                     cpu->limitation ? cpu->limitation
                                     : arena_printf(arena, "%s (%s)", cpu->description, cpu->name));
    check_print_fact(arena, terminal, "perf_event_open", permissions(arena));
    print_counters(arena, terminal);
    check_print_fact(arena, terminal, "clock",
                     clock_uses_cpu_ticks
                         ? "the CPU's own"
                         : "the kernel's, as it does not trust the CPU's; markers are slower");
}
