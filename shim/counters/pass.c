#include "counters/pass.h"

#include <string.h>

static struct plan *copy_of(struct arena *arena, const struct plan *plan)
{
    return memcpy(arena_alloc(arena, sizeof(*plan)), plan, sizeof(*plan));
}

const struct plan *pass_add_common_event(struct arena *arena, const struct plan *plan,
                                         size_t *common)
{
    const struct basic_event *instructions = &plan_for_events(arena, "instructions")->basics[0];
    for (*common = 0; *common < plan->basic_count; ++*common) {
        if (basic_events_alike(&plan->basics[*common], instructions))
            return plan;
    }
    struct plan *extended = copy_of(arena, plan);
    extended->basics = arena_alloc(arena, (plan->basic_count + 1) * sizeof(*plan->basics));
    for (size_t i = 0; i < plan->basic_count; i++)
        extended->basics[i] = plan->basics[i];
    extended->basics[extended->basic_count++] = *instructions;
    return extended;
}

const struct plan *pass_columns(struct arena *arena, const struct schedule *schedule)
{
    struct plan *plan = copy_of(arena, schedule->plan);
    plan->events = NULL;
    plan->event_count = 0;
    plan->metric_count = 0;
    for (size_t i = 0; i < plan->basic_count; i++) {
        const struct schedule_place *place = &schedule->places[i];
        bool hardware = plan->basics[i].source == SOURCE_HARDWARE;
        if (hardware && !place->refusal && place->part_count == 0)
            continue;
        struct plan_term *term = arena_alloc(arena, sizeof(*term));
        *term = (struct plan_term){.basic = i, .factor = 1};
        *ARENA_PUSH(arena, plan->events, plan->event_count) = (struct plan_event){
            .name = plan->basics[i].name, .terms = term, .term_count = 1, .hardware = hardware};
    }
    return plan;
}
