#include "results/count.h"

#include <sys/param.h>

static struct count absent_for(enum note note)
{
    return (struct count){.notes = NOTE_BIT(note), .coverage = -1};
}

struct count count_exactly(uint64_t value)
{
    return (struct count){.present = true, .value = (int64_t)value, .coverage = 1};
}

void count_add(struct count *sum, struct count part, int32_t factor)
{
    sum->present &= part.present;
    sum->notes |= part.notes;
    sum->value += part.value * factor;
    sum->coverage = MIN(sum->coverage, part.coverage);
}

/* On a hybrid CPU, each part runs while the thread is on its kind of core. */
static struct count count_from_groups(const struct slot_layout *layout,
                                      const struct layout_term *term, const uint64_t slots[])
{
    if (layout->group_count == 0)
        return absent_for(NOTE_EARLY);
    if (slots[SLOT_GROUPS_FORBIDDEN])
        return absent_for(NOTE_SANDBOX);
    uint64_t sum = 0;
    uint64_t running = 0;
    uint64_t enabled = UINT64_MAX;
    bool always_running = false;
    for (size_t i = 0; i < term->part_count; i++) {
        const struct layout_group *group = &layout->groups[term->parts[i].group];
        const uint64_t *own = slots + group->first_slot;
        if (own[GROUP_LOST])
            return absent_for(NOTE_LOST);
        sum += slots[term->parts[i].slot];
        always_running |= !group->is_hardware || own[GROUP_MISSED_NS] == 0;
        if (group->is_hardware) {
            running += own[GROUP_RUNNING_NS];
            enabled = MIN(enabled, own[GROUP_RUNNING_NS] + own[GROUP_MISSED_NS]);
        }
    }
    if (always_running || running >= enabled)
        return count_exactly(sum);
    if (running == 0)
        return (struct count){0};
    double coverage = (double)running / (double)enabled;
    return (struct count){
        .present = true, .value = whole_number_near((double)sum / coverage), .coverage = coverage};
}

static struct count count_term(const struct slot_layout *layout, const struct layout_term *term,
                               const struct amounts *amounts)
{
    const uint64_t *slots = amounts->slots;
    if (term->source == SOURCE_ADDED) {
        const uint64_t *own = slots + term->value_slot;
        return own[VALUE_LOST] ? absent_for(NOTE_LOST) : count_exactly(own[VALUE_SUM]);
    }
    uint64_t time_ns = (uint64_t)amounts->time_ns;
    bool is_unread = slots[SLOT_UNREAD] && slots[SLOT_FROM_RUSAGE];
    uint64_t value = slots[SLOT_FAULTS];
    if (term->source == SOURCE_TASK_CLOCK) {
        value = time_ns - MIN(slots[SLOT_OFF_CPU_NS], time_ns);
    } else if (term->source == SOURCE_SWITCHES) {
        is_unread = slots[SLOT_UNREAD];
        value = slots[SLOT_SWITCHES];
    } else if (term->source != SOURCE_USER_FAULTS) {
        return count_from_groups(layout, term, slots);
    }
    if (slots[SLOT_USAGE_FORBIDDEN])
        return absent_for(NOTE_SANDBOX);
    return is_unread ? absent_for(NOTE_LOST) : count_exactly(value);
}

struct count count_event(const struct slot_layout *layout, size_t column,
                         const struct amounts *amounts)
{
    const struct layout_column *terms = &layout->columns[column];
    struct count sum = terms->term_count > 0 ? count_exactly(0) : COUNT_ABSENT;
    for (size_t i = 0; i < terms->term_count; i++) {
        const struct layout_term *term = &layout->terms[terms->first_term + i];
        count_add(&sum, count_term(layout, term, amounts), term->factor);
    }
    return sum;
}
