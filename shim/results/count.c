#include "results/count.h"

#include <math.h>
#include <sys/param.h>

#include "results/row_values.h"

static struct count absent_for(enum note note)
{
    return (struct count){.notes = NOTE_BIT(note), .coverage = -1};
}

struct count count_exactly(uint64_t value)
{
    return (struct count){.present = true, .value = (int64_t)value, .coverage = 1};
}

long double count_number(const struct count *count)
{
    return count->present ? (long double)count->value + count->added : NAN;
}

struct count count_of_number(long double number)
{
    double near = (double)number;
    if (isnan(near))
        return COUNT_ABSENT;
    struct count count = count_exactly(0);
    /* On x86, a long double takes many times as long to become whole. */
    if (fabs(near) < 0x1p53)
        count.added = near - (double)(count.value = (int64_t)near);
    else if (fabs(near) < 0x1p63)
        count.value = (int64_t)number;
    else
        count.added = near;
    return count;
}

void count_add(struct count *sum, struct count part, int32_t factor)
{
    sum->present &= part.present;
    sum->notes |= part.notes;
    sum->value += part.value * factor;
    sum->added += part.added * factor;
    sum->pooled += (part.span_ns > 0 ? part.pooled : part.value) * factor;
    sum->span_ns = MAX(sum->span_ns, part.span_ns);
    sum->coverage = MIN(sum->coverage, part.coverage);
}

/*
 * A thread's groups are read one after another. Its markers allow for that, but a reader outside it
 * does not, so where it has changed cores the times add up only to within this.
 */
static const double SKEW_NS = 50000;
static const double SKEW_SHARE = 0.001;

/* How long a row ran on each kind of core. */
struct core_times {
    double ns[MAX_CORE_TYPES];
    double all_ns;
    bool is_lost;
};

/*
 * No two of our groups run at once on one kind of core, so their running times add up to the time
 * there. Time in which another profiler had the counters is shared out in proportion.
 */
static struct core_times core_times_of(const struct slot_layout *layout, const uint64_t slots[])
{
    struct core_times times = {.all_ns = INFINITY};
    double running_ns = 0;
    size_t types_run = 0;
    for (size_t i = 0; i < layout->group_count; i++) {
        const struct layout_group *group = &layout->groups[i];
        const uint64_t *own = slots + group->first_slot;
        if (!group->is_hardware)
            continue;
        times.is_lost |= own[GROUP_LOST] != 0;
        types_run += own[GROUP_RUNNING_NS] && times.ns[group->core_type] == 0;
        times.ns[group->core_type] += (double)own[GROUP_RUNNING_NS];
        running_ns += (double)own[GROUP_RUNNING_NS];
        times.all_ns = MIN(times.all_ns, (double)(own[GROUP_RUNNING_NS] + own[GROUP_MISSED_NS]));
    }
    if (types_run > 1 && fabs(times.all_ns - running_ns) <= SKEW_NS + SKEW_SHARE * running_ns)
        times.all_ns = running_ns;
    /* If nothing ran, it may have been on any. */
    for (size_t type = 0; type < MAX_CORE_TYPES && times.all_ns != running_ns; type++)
        times.ns[type] = running_ns > 0 ? times.ns[type] * times.all_ns / running_ns : times.all_ns;
    return times;
}

/* A term's count, and the time that it stands for. */
struct estimate {
    struct count count;
    double span_ns;
};

/* Each part is scaled to the time on its own kind of core, as the kinds differ in speed. */
static struct estimate scale_parts(const struct slot_layout *layout, const struct layout_term *term,
                                   const uint64_t slots[], const struct core_times *times)
{
    double span_ns = 0;
    double running_ns = 0;
    double known_ns = 0;
    double known = 0;
    for (size_t i = 0; i < term->part_count; i++) {
        const struct layout_group *group = &layout->groups[term->parts[i].group];
        const uint64_t *own = slots + group->first_slot;
        double part_running_ns = (double)own[GROUP_RUNNING_NS];
        double part_ns = times ? MAX(times->ns[group->core_type], part_running_ns)
                               : part_running_ns + (double)own[GROUP_MISSED_NS];
        span_ns += part_ns;
        running_ns += part_running_ns;
        if (part_running_ns > 0) {
            known_ns += part_ns;
            known += (double)slots[term->parts[i].slot] * part_ns / part_running_ns;
        }
    }
    if (times && (term->is_for_all_cores || span_ns > times->all_ns))
        span_ns = MAX(times->all_ns, running_ns);
    struct estimate estimate = {.span_ns = span_ns};
    estimate.count.coverage = span_ns > 0 ? running_ns / span_ns : 1;
    estimate.count.present = estimate.count.coverage > 0;
    estimate.count.value = running_ns > 0 ? whole_number_near(known * span_ns / known_ns) : 0;
    return estimate;
}

static struct estimate estimate_of(const struct slot_layout *layout, size_t term_index,
                                   const struct amounts *amounts)
{
    const struct layout_term *term = &layout->terms[term_index];
    const uint64_t *slots = amounts->slots;
    if (layout->group_count == 0)
        return (struct estimate){.count = absent_for(NOTE_EARLY)};
    if (slots[SLOT_GROUPS_FORBIDDEN])
        return (struct estimate){.count = absent_for(NOTE_SANDBOX)};
    uint64_t sum = 0;
    bool ran_throughout = false;
    for (size_t i = 0; i < term->part_count; i++) {
        const struct layout_group *group = &layout->groups[term->parts[i].group];
        const uint64_t *own = slots + group->first_slot;
        if (own[GROUP_LOST])
            return (struct estimate){.count = absent_for(NOTE_LOST)};
        sum += slots[term->parts[i].slot];
        ran_throughout |= !group->is_hardware || own[GROUP_MISSED_NS] == 0;
    }
    if (ran_throughout)
        return (struct estimate){.count = count_exactly(sum)};
    struct core_times times =
        layout->is_hybrid ? core_times_of(layout, slots) : (struct core_times){0};
    if (times.is_lost)
        return (struct estimate){.count = absent_for(NOTE_LOST)};
    struct estimate estimate = scale_parts(layout, term, slots, layout->is_hybrid ? &times : NULL);
    estimate.count.span_ns = estimate.span_ns;
    estimate.count.pooled = estimate.count.value;
    if (estimate.count.coverage >= 1)
        estimate.count = count_exactly(sum);
    else if (amounts->estimates)
        estimate.count.value = amounts->estimates[term_index];
    return estimate;
}

static bool is_scaled(const struct slot_layout *layout, size_t term, const struct amounts *amounts,
                      struct estimate *estimate)
{
    if (layout->terms[term].source != SOURCE_HARDWARE)
        return false;
    *estimate = estimate_of(layout, term, amounts);
    return estimate->count.present && estimate->count.coverage < 1;
}

/* A part in which the event never ran is taken to go at the rate of the whole. */
static int64_t share_of(const struct slot_layout *layout, size_t term, const struct amounts *part,
                        const struct estimate *whole)
{
    struct estimate own = estimate_of(layout, term, part);
    return own.count.present
               ? own.count.value
               : whole_number_near((double)whole->count.value * own.span_ns / whole->span_ns);
}

static void add_up_row(const struct snapshot *snapshot, struct row *row)
{
    const struct slot_layout *layout = snapshot->layout;
    struct amounts pooled = row->total;
    for (size_t term = 0; term < layout->term_count; term++) {
        struct estimate whole;
        if (!is_scaled(layout, term, &pooled, &whole))
            continue;
        int64_t sum = share_of(layout, term, &row->self, &whole);
        for (const struct row *child = row->first_child; child; child = child->next_sibling) {
            sum += share_of(layout, term, &child->total, &whole);
            if (child->overlap)
                sum -= share_of(layout, term, child->overlap, &whole);
        }
        if (row->overlap)
            sum += share_of(layout, term, row->overlap, &whole);
        if (!row->total.estimates)
            row->total.estimates = arena_alloc(snapshot->arena, layout->term_count * sizeof(sum));
        row->total.estimates[term] = MAX(sum, 0);
    }
}

void count_add_up_estimates(const struct snapshot *snapshot)
{
    const struct slot_layout *layout = snapshot->layout;
    /* Software groups come first. */
    if (layout->group_count == 0 || !layout->groups[layout->group_count - 1].is_hardware)
        return;
    for (size_t i = snapshot->row_count; i-- > 0;) {
        if (snapshot->rows[i].first_child)
            add_up_row(snapshot, &snapshot->rows[i]);
    }
}

static struct count count_term(const struct slot_layout *layout, size_t term_index,
                               const struct amounts *amounts)
{
    const struct layout_term *term = &layout->terms[term_index];
    const uint64_t *slots = amounts->slots;
    if (term->source == SOURCE_ADDED) {
        struct row_value value = row_values_find(amounts->values, term->value_key);
        return value.is_unknown || amounts->lacks_values
                   ? absent_for(NOTE_LOST)
                   : (struct count){.present = true, .added = value.sum, .coverage = 1};
    }
    if (term->source == SOURCE_SOCKET) /* until the recorder fills it in */
        return absent_for(NOTE_UNSHARED);
    uint64_t time_ns = (uint64_t)amounts->time_ns;
    bool is_unread = slots[SLOT_UNREAD] && slots[SLOT_FROM_RUSAGE];
    uint64_t value = slots[SLOT_FAULTS];
    if (term->source == SOURCE_TASK_CLOCK) {
        value = time_ns - MIN(slots[SLOT_OFF_CPU_NS], time_ns);
    } else if (term->source == SOURCE_SWITCHES) {
        is_unread = slots[SLOT_UNREAD];
        value = slots[SLOT_SWITCHES];
    } else if (term->source != SOURCE_USER_FAULTS) {
        return estimate_of(layout, term_index, amounts).count;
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
        size_t term = terms->first_term + i;
        count_add(&sum, count_term(layout, term, amounts), layout->terms[term].factor);
    }
    return sum;
}

/* Inlined, the counts do not pass through the stack, where copying them stalls. */
__attribute__((flatten)) note_set count_events(const struct slot_layout *layout,
                                               const struct amounts *amounts, struct count counts[])
{
    note_set notes = 0;
    for (size_t column = 0; column < layout->column_count; column++) {
        counts[column] = count_event(layout, column, amounts);
        notes |= counts[column].notes;
    }
    return notes;
}
