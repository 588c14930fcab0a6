#include "counters/peek.h"

#include "base/clock.h"
#include "counters/software.h"

struct peek peek_counters(const struct slot_layout *layout, struct counter_state *copy,
                          const struct outside_usage *usage, int64_t ended_at, uint64_t scratch[])
{
    struct counter_arrays arrays = counter_state_arrays(copy, layout);
    struct tally tally = {.counted = arrays.counted};
    tally.row = scratch;
    struct peek peek = {.has_read_groups = true};
    int64_t cpu_ns = -1;
    for (size_t i = layout->group_count; i-- > 0;) {
        const struct layout_group *group = &layout->groups[i];
        struct group_reading reading;
        if (!group_read_leader(&arrays.leaders[i], group, tally, &reading)) {
            peek.has_read_groups = false;
            continue;
        }
        group_take_counts(group, arrays.bases, tally, &reading);
        if (group->is_hardware)
            group_take_times(group, arrays.bases, tally, &reading);
        else if (i == 0)
            cpu_ns = (int64_t)reading.enabled_ns;
    }
    peek.now = ended_at ? ended_at : clock_ticks();
    if (!layout->counts_software)
        return peek;

    if (usage->is_known)
        tally_advance(tally, SLOT_SWITCHES, usage->usage.switches);
    else
        tally_add(tally, SLOT_UNREAD, 1);
    peek.is_stale = cpu_ns < 0 ? usage->is_stale : usage->are_switches_stale;
    if (cpu_ns < 0) {
        software_take_rusage_faults(copy, tally, usage->usage);
        cpu_ns = usage->usage.cpu_ns - copy->cpu_origin_ns;
    }
    software_take_off_cpu_time(copy, tally, peek.now, cpu_ns);
    return peek;
}
