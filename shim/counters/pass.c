#include "counters/pass.h"

#include <string.h>

#include "counters/core_types.h"

static struct plan *copy_of(struct arena *arena, const struct plan *plan)
{
    return memcpy(arena_alloc(arena, sizeof(*plan)), plan, sizeof(*plan));
}

const struct plan *pass_add_common_event(struct arena *arena, const struct plan *plan,
                                         size_t *common)
{
    const struct raw_event *instructions = &plan_for_events(arena, "instructions")->raw_events[0];
    for (*common = 0; *common < plan->raw_event_count; ++*common) {
        if (raw_events_alike(&plan->raw_events[*common], instructions))
            return plan;
    }
    struct plan *extended = copy_of(arena, plan);
    extended->raw_events =
        arena_alloc(arena, (plan->raw_event_count + 1) * sizeof(*plan->raw_events));
    for (size_t i = 0; i < plan->raw_event_count; i++)
        extended->raw_events[i] = plan->raw_events[i];
    extended->raw_events[extended->raw_event_count++] = *instructions;
    return extended;
}

/* Whether some column takes the event for its own kinds of core alone. */
static bool is_taken_as_it_is(const struct plan *plan, size_t raw_event)
{
    for (const struct plan_event *event = plan->events; event < plan->events + plan->event_count;
         event++) {
        for (size_t i = 0; i < event->term_count; i++) {
            if (event->terms[i].raw_event == raw_event && !core_types_are_missed_by(plan, event))
                return true;
        }
    }
    return false;
}

const struct plan *pass_columns(struct arena *arena, const struct schedule *schedule)
{
    struct plan *plan = copy_of(arena, schedule->plan);
    plan->events = NULL;
    plan->event_count = 0;
    plan->metric_count = 0;
    for (size_t i = 0; i < plan->raw_event_count; i++) {
        const struct schedule_place *place = &schedule->places[i];
        bool hardware = plan->raw_events[i].source == SOURCE_HARDWARE;
        if (hardware && !place->refusal && place->part_count == 0)
            continue;
        struct plan_term *term = arena_alloc(arena, sizeof(*term));
        *term = (struct plan_term){
            .raw_event = i, .factor = 1, .names_core_type = is_taken_as_it_is(schedule->plan, i)};
        *ARENA_PUSH(arena, plan->events, plan->event_count) =
            (struct plan_event){.name = plan->raw_events[i].name,
                                .terms = term,
                                .term_count = 1,
                                .hardware = hardware,
                                .of_socket = plan->raw_events[i].source == SOURCE_SOCKET};
    }
    return plan;
}
