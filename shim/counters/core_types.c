#include "counters/core_types.h"

#include <sys/param.h>

static unsigned core_types_of(const struct plan *plan, const struct plan_event *event)
{
    unsigned types = 0;
    for (size_t i = 0; i < event->term_count; i++) {
        const struct raw_event *raw_event = &plan->raw_events[event->terms[i].raw_event];
        for (size_t j = 0; j < raw_event->encoding_count; j++)
            types |= 1U << raw_event->encodings[j].core_type;
    }
    return types;
}

static bool names_core_type(const struct plan_event *event)
{
    bool names = false;
    for (size_t i = 0; i < event->term_count; i++)
        names |= event->terms[i].names_core_type;
    return names;
}

/* Both sides of a ratio have to stand for the same time. */
static bool is_in_metric_of_one_core_type(const struct plan *plan, const struct plan_event *event)
{
    for (const struct plan_metric *metric = plan->metrics;
         metric < plan->metrics + plan->metric_count; metric++) {
        bool is_in = false;
        bool names = false;
        for (size_t i = 0; i < metric->event_count; i++) {
            is_in |= &plan->events[metric->events[i]] == event;
            names |= names_core_type(&plan->events[metric->events[i]]);
        }
        if (is_in && names)
            return true;
    }
    return false;
}

bool core_types_are_missed_by(const struct plan *plan, const struct plan_event *event)
{
    return plan->hybrid_cpu && powerof2(core_types_of(plan, event)) && !names_core_type(event) &&
           !is_in_metric_of_one_core_type(plan, event);
}
