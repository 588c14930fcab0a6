#include "counters/layout.h"

#include "counters/core_types.h"
#include "counters/schedule.h"
#include "events/added_values.h"

static struct layout_group group_of(const struct schedule_group *spec)
{
    struct layout_group group = {.first_slot = (uint16_t)spec->first_slot,
                                 .is_hardware = spec->hardware,
                                 .size = (uint8_t)spec->size,
                                 .core_type = spec->members[0].encoding.core_type};
    for (size_t i = 0; i < spec->size; i++) {
        group.slots[i] = (uint16_t)spec->members[i].slot;
        group.counts_markers |= (uint32_t)spec->members[i].counts_markers << i;
    }
    return group;
}

static struct layout_term term_of(const struct schedule *schedule, const struct plan_term *planned,
                                  bool is_for_all_cores)
{
    const struct schedule_place *place = &schedule->places[planned->raw_event];
    struct layout_term term = {
        .factor = planned->factor,
        .source = (uint8_t)schedule->plan->raw_events[planned->raw_event].source,
        .part_count = (uint8_t)place->part_count,
        .is_for_all_cores = is_for_all_cores || place->lacking_core_types != 0};
    if (term.source == SOURCE_ADDED)
        term.value_key = added_value_key(schedule->plan->raw_events[planned->raw_event].name);
    for (size_t i = 0; i < place->part_count; i++) {
        term.parts[i].group = (uint16_t)(place->parts[i].group - schedule->groups);
        term.parts[i].slot = (uint16_t)place->parts[i].slot;
    }
    return term;
}

struct slot_layout layout_of(struct arena *arena, const struct schedule *schedule)
{
    const struct plan *plan = schedule->plan;
    struct slot_layout layout = {
        .slot_count = schedule->slot_count,
        .counts_software = schedule->counts_software,
        .compensates = plan->compensate,
        .is_hybrid = plan->hybrid_cpu && schedule->group_count > schedule->software_group_count};
    for (size_t i = 0; i < schedule->group_count; i++)
        *ARENA_PUSH(arena, layout.groups, layout.group_count) = group_of(&schedule->groups[i]);
    for (const struct plan_event *event = plan->events; event < plan->events + plan->event_count;
         event++) {
        if (!schedule_has_column(schedule, event))
            continue;
        size_t term_count = schedule_event_refusal(schedule, event) ? 0 : event->term_count;
        *ARENA_PUSH(arena, layout.columns, layout.column_count) =
            (struct layout_column){(uint32_t)layout.term_count, (uint32_t)term_count};
        for (size_t i = 0; i < term_count; i++)
            *ARENA_PUSH(arena, layout.terms, layout.term_count) =
                term_of(schedule, &event->terms[i], core_types_are_missed_by(plan, event));
    }
    return layout;
}

bool layout_has_value(const struct slot_layout *layout, uint64_t key)
{
    for (size_t i = 0; i < layout->term_count; i++) {
        if (layout->terms[i].source == SOURCE_ADDED && layout->terms[i].value_key == key)
            return true;
    }
    return false;
}

static bool group_is_sound(const struct slot_layout *layout, const struct layout_group *group)
{
    size_t own_slots = group->is_hardware ? HARDWARE_GROUP_SLOTS : 1;
    bool is_sound = group->size >= 1 && group->size <= MAX_GROUP_SIZE &&
                    group->core_type < MAX_CORE_TYPES &&
                    group->first_slot + own_slots <= layout->slot_count;
    for (size_t i = 0; is_sound && i < group->size; i++)
        is_sound = group->slots[i] < layout->slot_count;
    return is_sound;
}

static bool term_is_sound(const struct slot_layout *layout, const struct layout_term *term)
{
    bool is_sound = term->part_count <= MAX_CORE_TYPES;
    for (size_t i = 0; is_sound && i < term->part_count; i++)
        is_sound =
            term->parts[i].group < layout->group_count && term->parts[i].slot < layout->slot_count;
    return is_sound;
}

bool layout_is_sound(const struct slot_layout *layout)
{
    bool is_sound = layout->slot_count >= FIXED_SLOTS && layout->slot_count <= UINT16_MAX;
    for (size_t i = 0; is_sound && i < layout->group_count; i++)
        is_sound = group_is_sound(layout, &layout->groups[i]);
    for (size_t i = 0; is_sound && i < layout->term_count; i++)
        is_sound = term_is_sound(layout, &layout->terms[i]);
    for (size_t i = 0; is_sound && i < layout->column_count; i++)
        is_sound = (size_t)layout->columns[i].first_term + layout->columns[i].term_count <=
                   layout->term_count;
    return is_sound;
}
