#include "counters/schedule.h"

#include <string.h>

#include "counters/packing.h"
#include "counters/pass.h"
#include "counters/perf_event.h"
#include "counters/probe.h"
#include "events/added_values.h"

static void add_group(struct arena *arena, struct schedule *schedule, struct schedule_group group)
{
    size_t bytes = group.size * sizeof(*group.members);
    group.members = memcpy(arena_alloc(arena, bytes), group.members, bytes);
    group.first_slot = schedule->slot_count;
    schedule->slot_count += group.hardware ? HARDWARE_GROUP_SLOTS : 1;
    for (size_t i = 0; i < group.size; i++) {
        struct schedule_member *member = &group.members[i];
        bool leads_software = !group.hardware && schedule->group_count == 0 && i == 0;
        member->slot = leads_software ? SLOT_FAULTS : schedule->slot_count++;
        member->counts_markers |= group.hardware;
    }
    *ARENA_PUSH(arena, schedule->groups, schedule->group_count) = group;
}

static bool asks_for_switches(const struct plan *plan)
{
    for (size_t i = 0; i < plan->raw_event_count; i++) {
        if (plan->raw_events[i].source == SOURCE_SWITCHES)
            return true;
    }
    return false;
}

static void add_software_groups(struct arena *arena, struct schedule *schedule,
                                struct schedule_member scratch[MAX_GROUP_SIZE])
{
    const struct plan *plan = schedule->plan;
    struct schedule_group group = {.members = scratch, .size = 1};
    scratch[0] =
        (struct schedule_member){.encoding = perf_user_faults,
                                 .raw_event = NO_RAW_EVENT,
                                 .records_switches = plan->recorder && asks_for_switches(plan)};
    for (size_t i = 0; i < plan->raw_event_count; i++) {
        const struct raw_event *event = &plan->raw_events[i];
        if (event->source == SOURCE_HARDWARE || !raw_event_has_counter(event))
            continue;
        schedule->places[i].refusal = probe_refusal(arena, event);
        if (schedule->places[i].refusal)
            continue;
        schedule->counts_software = true;
        if (event->source == SOURCE_TASK_CLOCK || event->source == SOURCE_SWITCHES)
            continue;
        schedule->counts_faults = true;
        if (event->source == SOURCE_USER_FAULTS)
            continue;
        if (group.size == MAX_GROUP_SIZE) {
            add_group(arena, schedule, group);
            group.size = 0;
        }
        bool polled = event->source == SOURCE_POLLED;
        schedule->polled |= polled;
        scratch[group.size++] = (struct schedule_member){
            .encoding = event->encodings[0], .raw_event = i, .counts_markers = polled};
    }
    if (schedule->counts_software && !schedule->perf_refusal)
        add_group(arena, schedule, group);
    schedule->software_group_count = schedule->group_count;
}

/*
 * A set is what fits on every kind of core, so one kind may have room for several sets. Joining
 * those leaves no two groups that run at once, which is how the time on each kind is known.
 */
static bool join_earlier_group(struct schedule_group groups[], size_t count,
                               const struct schedule_group *group)
{
    for (size_t i = 0; i < count && !group->needs_read; i++) {
        struct schedule_group joined = groups[i];
        if (joined.members[0].encoding.core_type != group->members[0].encoding.core_type ||
            joined.size + group->size >= MAX_GROUP_SIZE)
            continue;
        memcpy(joined.members + joined.size, group->members, group->size * sizeof(*group->members));
        joined.size += group->size;
        if (probe_group_runs(&joined)) {
            groups[i] = joined;
            return true;
        }
    }
    return false;
}

static bool has_group_on(const struct schedule *schedule, size_t core_type)
{
    for (size_t i = schedule->software_group_count; i < schedule->group_count; i++) {
        if (schedule->groups[i].members[0].encoding.core_type == core_type)
            return true;
    }
    return false;
}

static bool has_event_of_one_core_type(const struct plan *plan)
{
    for (size_t i = 0; i < plan->raw_event_count; i++) {
        if (plan->raw_events[i].source == SOURCE_HARDWARE &&
            plan->raw_events[i].encoding_count == 1)
            return true;
    }
    return false;
}

/* On a kind of core with no group, a thread would look like one that got no counter. */
static void add_witnesses(struct arena *arena, struct schedule *schedule)
{
    const struct raw_event *cycles = NULL;
    for (size_t type = 0; type < MAX_CORE_TYPES; type++) {
        if (has_group_on(schedule, type))
            continue;
        cycles = cycles ? cycles : &plan_for_events(arena, "cycles")->raw_events[0];
        for (size_t i = 0; i < cycles->encoding_count; i++) {
            struct schedule_member witness = {cycles->encodings[i], .raw_event = NO_RAW_EVENT};
            struct schedule_group group = {.members = &witness, .size = 1, .hardware = true};
            if (witness.encoding.core_type == type && probe_group_runs(&group))
                add_group(arena, schedule, group);
        }
    }
}

static void add_multiplex_sets(struct arena *arena, struct schedule *schedule,
                               const struct packing *packing)
{
    const struct plan *plan = schedule->plan;
    bool multiplexes = schedule->pass == ALL_PASSES && packing->multiplex_set_count > 1;
    struct schedule_group *groups = NULL;
    size_t count = 0;
    struct schedule_member *members = NULL;
    for (size_t set = 0; set < packing->multiplex_set_count; set++) {
        if (schedule->pass != ALL_PASSES && schedule->pass != set + 1)
            continue;
        for (size_t core_type = 0; core_type < (plan->hybrid_cpu ? MAX_CORE_TYPES : 1);
             core_type++) {
            members = members ? members : arena_alloc(arena, MAX_GROUP_SIZE * sizeof(*members));
            struct schedule_group group =
                packing_group(plan, &packing->multiplex_sets[set], core_type, members);
            group.multiplex_set = set;
            group.is_pinned = packing->is_pinned && !multiplexes;
            if (group.size == 0 || (plan->hybrid_cpu && join_earlier_group(groups, count, &group)))
                continue;
            *ARENA_PUSH(arena, groups, count) = group;
            members = NULL;
        }
    }
    for (size_t i = 0; i < count; i++)
        add_group(arena, schedule, groups[i]);
    if (plan->hybrid_cpu && count > 0 && has_event_of_one_core_type(plan))
        add_witnesses(arena, schedule);
}

static void add_hardware_groups(struct arena *arena, struct schedule *schedule, size_t common)
{
    const struct plan *plan = schedule->plan;
    if (schedule->perf_refusal) {
        for (size_t i = 0; i < plan->raw_event_count; i++) {
            if (plan->raw_events[i].source == SOURCE_HARDWARE)
                schedule->places[i].refusal = schedule->perf_refusal;
        }
        return;
    }
    if (common != NO_RAW_EVENT && probe_refusal(arena, &plan->raw_events[common]))
        common = NO_RAW_EVENT;
    struct packing packing = packing_find(arena, plan, schedule->places, common, NULL);
    schedule->multiplex_set_count = packing.multiplex_set_count;
    add_multiplex_sets(arena, schedule, &packing);
}

static void refuse_unfed_values(struct schedule *schedule)
{
    const struct plan *plan = schedule->plan;
    for (size_t i = 0; i < plan->raw_event_count && !plan->mpi; i++) {
        const struct raw_event *event = &plan->raw_events[i];
        if (event->source == SOURCE_ADDED && !is_programs_value(event->name))
            schedule->places[i].refusal = "it needs --mpi, or mpi = yes under [regions]";
    }
}

/* The recorder shares them out by the rows' CPU time. */
static void place_socket_events(struct schedule *schedule)
{
    const struct plan *plan = schedule->plan;
    schedule->counts_software = plan->has_socket_events && plan->recorder;
    for (size_t i = 0; i < plan->raw_event_count && !plan->recorder; i++) {
        if (plan->raw_events[i].source == SOURCE_SOCKET)
            schedule->places[i].refusal =
                "only the recorder counts for a socket, and recorder = no";
    }
}

static void find_places(struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->group_count; i++) {
        const struct schedule_group *group = &schedule->groups[i];
        for (size_t j = 0; j < group->size; j++) {
            if (group->members[j].raw_event == NO_RAW_EVENT)
                continue;
            struct schedule_place *place = &schedule->places[group->members[j].raw_event];
            place->parts[place->part_count].group = group;
            place->parts[place->part_count++].slot = group->members[j].slot;
        }
    }
}

const struct schedule *schedule_build(struct arena *arena, const struct plan *plan, size_t pass)
{
    size_t common = NO_RAW_EVENT;
    if (pass != ALL_PASSES)
        plan = pass_add_common_event(arena, plan, &common);
    struct schedule *schedule = arena_alloc(arena, sizeof(*schedule));
    *schedule = (struct schedule){
        .plan = plan,
        .places = arena_alloc(arena, plan->raw_event_count * sizeof(*schedule->places)),
        .slot_count = FIXED_SLOTS,
        .pass = pass,
        .perf_refusal = probe_perf_refusal(arena),
    };
    struct schedule_member *scratch = arena_alloc(arena, MAX_GROUP_SIZE * sizeof(*scratch));
    place_socket_events(schedule);
    add_software_groups(arena, schedule, scratch);
    int sampler_fds[MAX_CORE_TYPES];
    schedule->sampler = sampler_choose(arena, &plan->sampling, schedule->perf_refusal);
    bool is_held = sampler_hold_counter(&schedule->sampler, sampler_fds);
    add_hardware_groups(arena, schedule, common);
    if (is_held)
        sampler_close(&schedule->sampler, sampler_fds);
    refuse_unfed_values(schedule);
    find_places(schedule);
    if (pass != ALL_PASSES)
        schedule->plan = pass_columns(arena, schedule);
    schedule->layout = layout_of(arena, schedule);
    return schedule;
}

const char *schedule_event_refusal(const struct schedule *schedule, const struct plan_event *event)
{
    const char *refusal = event->unavailable;
    for (size_t i = 0; i < event->term_count && !refusal; i++)
        refusal = schedule->places[event->terms[i].raw_event].refusal;
    return refusal;
}

const char *schedule_event_caveat(struct arena *arena, const struct schedule *schedule,
                                  const struct plan_event *event)
{
    unsigned lacking = 0;
    for (size_t i = 0; i < event->term_count; i++)
        lacking |= schedule->places[event->terms[i].raw_event].lacking_core_types;
    if (!lacking)
        return event->caveat;
    return arena_printf(arena, "%s%s" CAVEAT_SOME_CORE_TYPES ", as the others lack it",
                        event->caveat ? event->caveat : "", event->caveat ? "; " : "");
}

bool schedule_has_column(const struct schedule *schedule, const struct plan_event *event)
{
    return !event->optional || !schedule_event_refusal(schedule, event);
}
