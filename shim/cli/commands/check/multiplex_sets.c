#include "cli/commands/check/multiplex_sets.h"

#include <linux/perf_event.h>

#include "cli/commands/check/machine.h"
#include "counters/packing.h"

struct listing {
    struct arena *arena;
    const struct terminal *terminal;
    const struct plan *plan;
};

static void fact(const struct listing *listing, const char *label, const char *text)
{
    check_print_fact(listing->arena, listing->terminal, label, text);
}

static bool have_same_terms(const struct plan_event *one, const struct plan_event *other)
{
    size_t matches = 0;
    for (size_t i = 0; i < one->term_count; i++) {
        for (size_t j = 0; j < other->term_count; j++)
            matches += one->terms[i].raw_event == other->terms[j].raw_event &&
                       one->terms[i].factor == other->terms[j].factor;
    }
    return matches > 0 && matches == one->term_count && matches == other->term_count;
}

static void print_twins(const struct listing *listing)
{
    const struct plan_event *events = listing->plan->events;
    for (size_t later = 0; later < listing->plan->event_count; later++) {
        size_t first = 0;
        while (first < later && !have_same_terms(&events[first], &events[later]))
            first++;
        if (first < later)
            fact(listing, "same event",
                 arena_printf(listing->arena, "%s and %s encode alike, and share a counter",
                              events[first].name, events[later].name));
    }
}

/* Returns whether all that was asked for counts. */
static bool print_events(const struct listing *listing, const struct schedule *schedule)
{
    const struct plan *plan = listing->plan;
    const char *software = NULL;
    const char *of_socket = NULL;
    bool all_count = true;
    terminal_paragraph(listing->terminal, STYLE_BOLD, "\n", "this config");
    for (size_t i = 0; i < plan->event_count; i++) {
        const struct plan_event *event = &plan->events[i];
        const char *refusal = schedule_event_refusal(schedule, event);
        if (refusal)
            fact(listing, event->optional ? "left out" : "left empty",
                 arena_printf(listing->arena, "%s: %s", event->name, refusal));
        else if (event->of_socket)
            of_socket = comma_list_add(listing->arena, of_socket, event->name);
        else if (!event->hardware)
            software = comma_list_add(listing->arena, software, event->name);
        all_count &= !refusal || event->optional;
    }
    if (software)
        fact(listing, "software", software);
    if (of_socket)
        fact(listing, "shared from socket", of_socket);
    print_twins(listing);
    return all_count;
}

static const char *events_in(const struct listing *listing,
                             const struct multiplex_set *multiplex_set)
{
    const char *names = NULL;
    for (size_t i = 0; i < listing->plan->event_count; i++) {
        const struct plan_event *event = &listing->plan->events[i];
        size_t here = 0;
        for (size_t term = 0; term < event->term_count; term++) {
            for (size_t j = 0; j < multiplex_set->size; j++)
                here += multiplex_set->raw_events[j] == event->terms[term].raw_event;
        }
        if (here > 0)
            names = comma_list_add(listing->arena, names,
                                   here == event->term_count
                                       ? event->name
                                       : arena_printf(listing->arena, "part of %s", event->name));
    }
    return names;
}

static void print_multiplex_sets(const struct listing *listing, const struct packing *packing,
                                 size_t passes)
{
    struct arena *arena = listing->arena;
    for (size_t i = 0; i < packing->multiplex_set_count; i++) {
        const char *label = packing->multiplex_set_count > 1
                                ? arena_printf(arena, "multiplex set %zu", i + 1)
                                : "hardware";
        fact(listing, label, events_in(listing, &packing->multiplex_sets[i]));
    }
    if (packing->multiplex_set_count == 1)
        fact(listing, "schedule", "all fit at once, so nothing is scaled");
    if (packing->multiplex_set_count > 1)
        fact(listing, "schedule",
             arena_printf(
                 arena,
                 "%zu multiplex sets: each is counted for about %zu%% of the time and scaled, and "
                 "a short region may miss some. 'run --exact' scales nothing%s",
                 packing->multiplex_set_count, 100 / packing->multiplex_set_count,
                 passes ? arena_printf(arena, ", and runs the program %zu times", passes) : ""));
}

bool multiplex_sets_print_tried(struct arena *arena, const struct terminal *terminal,
                                const struct plan *plan)
{
    const struct listing listing = {arena, terminal, plan};
    const struct schedule *schedule = schedule_build(arena, plan, ALL_PASSES);
    bool all_count = print_events(&listing, schedule);
    const struct sampler *sampler = &schedule->sampler;
    int sampler_fds[MAX_CORE_TYPES];
    bool is_held = sampler_hold_counter(sampler, sampler_fds);
    struct packing packing = packing_find(arena, plan, schedule->places, NO_RAW_EVENT, NULL);
    if (is_held)
        sampler_close(sampler, sampler_fds);
    print_multiplex_sets(
        &listing, &packing,
        packing.multiplex_set_count > 1 ? schedule_build(arena, plan, 1)->multiplex_set_count : 0);
    if (sampler->name)
        fact(&listing, "samples",
             sampler->refusal
                 ? arena_printf(arena, "%s cannot be sampled: %s", sampler->name, sampler->refusal)
                 : arena_printf(arena, "%s at %u Hz (%s)", sampler->name, sampler->rate,
                                sampler_modes(sampler)));
    if (schedule->polled)
        fact(&listing, "markers", "slow: some software event has to be read at every marker");
    return all_count && !sampler->refusal;
}

/* Intel's fixed counters, in their order; Arm has one, for cycles. */
static int fixed_counter_for(enum cpu_vendor vendor, const struct event_encoding *encoding)
{
    static const struct {
        enum cpu_vendor vendor;
        int counter;
        uint64_t generic;
        uint64_t raw;
    } fixed[] = {{VENDOR_INTEL, 0, PERF_COUNT_HW_INSTRUCTIONS, 0xc0},
                 {VENDOR_INTEL, 1, PERF_COUNT_HW_CPU_CYCLES, 0x3c},
                 {VENDOR_INTEL, 2, PERF_COUNT_HW_REF_CPU_CYCLES, 0x300},
                 {VENDOR_INTEL, 3, UINT64_MAX, 0x400},
                 {VENDOR_ARM, 0, PERF_COUNT_HW_CPU_CYCLES, 0x11}};
    /* On a hybrid CPU, the upper half of a generic event names the kind of core. */
    bool generic = encoding->type == PERF_TYPE_HARDWARE;
    uint64_t code = generic ? (uint32_t)encoding->config : encoding->config;
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (fixed[i].vendor == vendor && code == (generic ? fixed[i].generic : fixed[i].raw))
            return fixed[i].counter;
    }
    return -1;
}

static int general_counters_for(enum cpu_vendor vendor, const struct event_encoding *encoding)
{
    /* AMD's flops can exceed what one counter adds in a cycle, so they take a pair. */
    enum { AMD_FLOPS = 0x03 };
    const uint64_t amd_event_bits = 0xf000000ff;
    if (vendor == VENDOR_AMD && encoding->type == PERF_TYPE_RAW &&
        (encoding->config & amd_event_bits) == AMD_FLOPS)
        return 2;
    return !encoding->needs_slots;
}

static bool fits_by_count(const void *context, const struct schedule_group *group)
{
    const struct cpu_model *cpu = context;
    size_t core_type = group->members[0].encoding.core_type;
    unsigned fixed_taken = 0;
    int general = 0;
    for (size_t i = 0; i < group->size; i++) {
        const struct event_encoding *encoding = &group->members[i].encoding;
        int fixed = fixed_counter_for(cpu->vendor, encoding);
        if (fixed >= 0 && fixed < cpu->fixed_counters[core_type] && !(fixed_taken >> fixed & 1))
            fixed_taken |= 1U << fixed;
        else
            general += general_counters_for(cpu->vendor, encoding);
    }
    return general <= cpu->general_counters[core_type];
}

void multiplex_sets_print_estimated(struct catalog *catalog, const struct terminal *terminal,
                                    const struct plan *plan)
{
    struct arena *arena = catalog->arena;
    const struct listing listing = {arena, terminal, plan};
    const struct cpu_model assumed = catalog_cpu(catalog);
    struct schedule untried = {
        .plan = plan,
        .places = arena_alloc(arena, plan->raw_event_count * sizeof(*untried.places))};
    print_events(&listing, &untried);
    const struct packing_estimate estimate = {fits_by_count, &assumed};
    struct packing packing = packing_find(arena, plan, untried.places, NO_RAW_EVENT, &estimate);
    print_multiplex_sets(&listing, &packing, 0);
}
