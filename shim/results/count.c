#include "results/count.h"

#include <sys/param.h>

static const struct count lost = {.lost = true, .coverage = -1};

static struct count exactly(uint64_t value)
{
    return (struct count){.present = true, .value = (int64_t)value, .coverage = 1};
}

/* On a hybrid CPU, each part runs while the thread is on its kind of core. */
static struct count count_from_groups(const struct schedule_place *place, const uint64_t slots[])
{
    uint64_t sum = 0;
    uint64_t running = 0;
    uint64_t enabled = UINT64_MAX;
    bool always_running = false;
    for (size_t i = 0; i < place->part_count; i++) {
        const struct schedule_group *group = place->parts[i].group;
        const uint64_t *own = slots + group->first_slot;
        if (own[GROUP_LOST])
            return lost;
        sum += slots[place->parts[i].slot];
        always_running |= !group->hardware || own[GROUP_MISSED_NS] == 0;
        if (group->hardware) {
            running += own[GROUP_RUNNING_NS];
            enabled = MIN(enabled, own[GROUP_RUNNING_NS] + own[GROUP_MISSED_NS]);
        }
    }
    if (always_running || running >= enabled)
        return exactly(sum);
    if (running == 0)
        return (struct count){0};
    double coverage = (double)running / (double)enabled;
    return (struct count){.present = true,
                          .value = (int64_t)(2 * (double)sum / coverage + 1) / 2,
                          .coverage = coverage};
}

static struct count count_raw_event(const struct schedule *schedule, size_t raw_event,
                                    const struct amounts *amounts)
{
    const uint64_t *slots = amounts->slots;
    bool unread_without_perf = slots[SLOT_UNREAD] && slots[SLOT_FROM_RUSAGE];
    uint64_t time_ns = (uint64_t)amounts->time_ns;
    switch (schedule->plan->raw_events[raw_event].source) {
    case SOURCE_TASK_CLOCK:
        return unread_without_perf ? lost : exactly(time_ns - MIN(slots[SLOT_OFF_CPU_NS], time_ns));
    case SOURCE_USER_FAULTS:
        return unread_without_perf ? lost : exactly(slots[SLOT_FAULTS]);
    case SOURCE_SWITCHES:
        return slots[SLOT_UNREAD] ? lost : exactly(slots[SLOT_SWITCHES]);
    default:
        return count_from_groups(&schedule->places[raw_event], slots);
    }
}

struct count count_event(const struct schedule *schedule, const struct plan_event *event,
                         const struct amounts *amounts)
{
    if (schedule_event_refusal(schedule, event))
        return (struct count){.coverage = -1};
    struct count sum = exactly(0);
    for (size_t i = 0; i < event->term_count; i++) {
        struct count part = count_raw_event(schedule, event->terms[i].raw_event, amounts);
        sum.present &= part.present;
        sum.lost |= part.lost;
        sum.value += part.value * event->terms[i].factor;
        sum.coverage = MIN(sum.coverage, part.coverage);
    }
    return sum;
}
