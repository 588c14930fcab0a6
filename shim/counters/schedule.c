#include "counters/schedule.h"

#include <string.h>

#include "counters/packing.h"
#include "counters/pass.h"
#include "counters/perf_event.h"
#include "counters/probe.h"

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

static void add_software_groups(struct arena *arena, struct schedule *schedule,
                                struct schedule_member scratch[MAX_GROUP_SIZE])
{
    const struct plan *plan = schedule->plan;
    struct schedule_group group = {.members = scratch, .size = 1};
    scratch[0] = (struct schedule_member){.encoding = perf_user_faults, .raw_event = NO_RAW_EVENT};
    for (size_t i = 0; i < plan->raw_event_count; i++) {
        const struct raw_event *event = &plan->raw_events[i];
        if (event->source == SOURCE_HARDWARE || event->source == SOURCE_ADDED)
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

static void add_hardware_groups(struct arena *arena, struct schedule *schedule, size_t common,
                                struct schedule_member scratch[MAX_GROUP_SIZE])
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
    for (size_t multiplex_set = 0; multiplex_set < packing.multiplex_set_count; multiplex_set++) {
        if (schedule->pass != ALL_PASSES && schedule->pass != multiplex_set + 1)
            continue;
        for (size_t core_type = 0; core_type < MAX_CORE_TYPES; core_type++) {
            struct schedule_group group =
                packing_group(plan, &packing.multiplex_sets[multiplex_set], core_type, scratch);
            group.multiplex_set = multiplex_set;
            if (group.size > 0)
                add_group(arena, schedule, group);
        }
    }
}

static void add_value_slots(struct schedule *schedule)
{
    const struct plan *plan = schedule->plan;
    for (size_t i = 0; i < plan->raw_event_count; i++) {
        if (plan->raw_events[i].source != SOURCE_ADDED)
            continue;
        if (!plan->mpi) {
            schedule->places[i].refusal = "it needs --mpi, or mpi = yes under [regions]";
            continue;
        }
        schedule->places[i].value_slot = schedule->slot_count;
        schedule->slot_count += VALUE_SLOTS;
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
    add_software_groups(arena, schedule, scratch);
    add_hardware_groups(arena, schedule, common, scratch);
    add_value_slots(schedule);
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

size_t schedule_value_slot(const struct schedule *schedule, const char *name)
{
    const struct raw_event wanted = {.name = name, .source = SOURCE_ADDED};
    size_t at = 0;
    while (!raw_events_alike(&schedule->plan->raw_events[at], &wanted))
        at++;
    return schedule->places[at].value_slot;
}

bool schedule_has_column(const struct schedule *schedule, const struct plan_event *event)
{
    return !event->optional || !schedule_event_refusal(schedule, event);
}
