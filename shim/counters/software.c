#include "counters/software.h"

#include <sys/param.h>

#include "base/clock.h"

enum { ARMING_BACKOFF = 1 << 16, BRIEF_NS = 10000 };

static bool has_perf(const struct software *software)
{
    return software->schedule->software_group_count > 0 && group_is_open(&software->groups[0]);
}

static void open_groups(struct software *software, const uint64_t counted[], struct usage usage)
{
    const struct schedule *schedule = software->schedule;
    software->wire = tripwire_fixed(schedule->counts_software);
    software->credit = 0;
    /* The first group last, as its time starts the clocks. */
    for (size_t i = schedule->software_group_count; i > 0; i--)
        group_open(&software->groups[i - 1], counted);
    /* getrusage()'s time may lag, which will do for bridging a lost descriptor. */
    int64_t origin_ns = has_perf(software) ? usage.cpu_ns : usage_own_cpu_ns();
    STORE(software->state->cpu_origin_ns, MAX(origin_ns, 0));
    STORE(software->state->cpu_ns, 0);
    STORE(software->state->wall_ticks, clock_ticks());
}

void software_open(struct software *software, struct tally tally)
{
    software->samples = NULL;
    software->brief_ticks = (int64_t)(BRIEF_NS / clock_ns_per_tick());
    struct usage usage = usage_of_self();
    tally_advance(tally, SLOT_SWITCHES, usage.switches);
    STORE(software->state->kernel_faults, usage.faults);
    open_groups(software, tally.counted, usage);
}

/* Returns whether the first group could be read, and then its thread's time on a CPU. */
static bool read_groups(const struct software *software, struct tally tally, int64_t *cpu_ns)
{
    bool read = false;
    for (size_t i = software->schedule->software_group_count; i > 0; i--) {
        struct group_reading reading;
        const struct group *group = &software->groups[i - 1];
        read = group_read(group, tally, &reading);
        if (read) {
            group_take_counts(group->layout, group->bases, tally, &reading);
            *cpu_ns = (int64_t)reading.enabled_ns;
        }
    }
    return read;
}

void software_take_off_cpu_time(const struct counter_state *state, struct tally tally, int64_t now,
                                int64_t cpu_ns)
{
    int64_t wall_ns = whole_number_near((double)(now - state->wall_ticks) * clock_ns_per_tick());
    int64_t off_cpu_ns = wall_ns - MAX(cpu_ns - state->cpu_ns, 0);
    tally_add(tally, SLOT_OFF_CPU_NS, (uint64_t)MAX(off_cpu_ns, 0));
}

void software_take_rusage_faults(const struct counter_state *state, struct tally tally,
                                 struct usage usage)
{
    tally_advance(tally, SLOT_FAULTS, usage.faults - state->kernel_faults);
    tally_add(tally, SLOT_FROM_RUSAGE, 1);
}

/* From here on every marker comes by, to mark its row. The recorder reads the thread's total. */
static int64_t give_up_reading(struct software *software, struct tally tally)
{
    tripwire_disarm(&software->wire);
    software->credit = -ARMING_BACKOFF;
    tally_add(tally, SLOT_USAGE_FORBIDDEN, 1);
    tally_add(tally, SLOT_GROUPS_FORBIDDEN, 1);
    return 0;
}

/* Returns the time at which the counts hold, if there was a switch; otherwise 0. */
static int64_t read_everything(struct software *software, struct tally tally)
{
    struct counter_state *state = software->state;
    struct usage usage = {.cpu_ns = -1};
    if (!tally.counted[SLOT_USAGE_FORBIDDEN])
        usage = usage_of_self();
    if (usage.cpu_ns < 0)
        return give_up_reading(software, tally);
    bool switched = usage.switches != tally.counted[SLOT_SWITCHES];
    tally_advance(tally, SLOT_SWITCHES, usage.switches);

    int64_t cpu_ns = 0;
    bool read = read_groups(software, tally, &cpu_ns);
    if (!read)
        software_take_rusage_faults(state, tally, usage);
    STORE(state->kernel_faults, usage.faults - tally.counted[SLOT_FAULTS]);
    bool reopens = !read && has_perf(software) && group_was_closed(&software->groups[0]);
    if (!switched && !reopens)
        return 0;

    if (!read) {
        int64_t total_ns = usage_own_cpu_ns();
        if (total_ns < 0)
            return give_up_reading(software, tally);
        cpu_ns = total_ns - state->cpu_origin_ns;
    }
    int64_t now = clock_ticks();
    software_take_off_cpu_time(state, tally, now, cpu_ns);
    STORE(state->wall_ticks, now);
    STORE(state->cpu_ns, cpu_ns);
    if (reopens) {
        software_close(software);
        open_groups(software, tally.counted, usage);
    }
    return now;
}

static void charge_samples(const struct software *software, struct tally tally, bool is_own_work)
{
    const uint64_t *discarded =
        counter_state_arrays(software->state, &software->schedule->layout).discarded;
    bool is_discarded = tally.row == discarded;
    sample_ring_note(software->samples, is_discarded ? NULL : tally.row,
                     is_own_work || is_discarded);
}

static bool is_wire_spent(const struct software *software, uint64_t faults)
{
    if (!software->samples)
        return tripwire_is_spent(&software->wire);
    return !sample_ring_goes_on_watching(software->samples, faults);
}

struct software_span software_charge(struct software *software, struct tally tally)
{
    struct tripwire *wire = &software->wire;
    int64_t first = clock_ticks();
    SIGNAL_FENCE();
    if (tripwire_is_quiet(wire))
        return (struct software_span){first, first};

    if (unlikely(software->samples)) {
        /* The head no longer tells how many faults there were. */
        if (wire->page == software->samples->page) {
            tripwire_take_switch(wire);
            tripwire_take_faults(wire);
        }
        charge_samples(software, tally, false);
        if (!software->schedule->counts_software)
            return (struct software_span){first, first};
    } else if (wire->armed && !tripwire_take_switch(wire) && software->groups[0].spec->size == 1) {
        uint64_t faults = tripwire_take_faults(wire);
        if (!tripwire_is_spent(wire)) {
            tally_add(tally, SLOT_FAULTS, faults);
            return (struct software_span){first, first};
        }
    }

    uint64_t faults_before = tally.counted[SLOT_FAULTS];
    int64_t after_switch = read_everything(software, tally);
    uint64_t faults = tally.counted[SLOT_FAULTS] - faults_before;
    tripwire_take_faults(wire);
    if (unlikely(software->samples))
        charge_samples(software, tally, true);
    if (is_wire_spent(software, faults))
        tripwire_disarm(wire);
    if (software->credit >= 0 && software->schedule->counts_faults)
        software->credit -= (int32_t)MIN(faults, (uint64_t)software->credit);
    software->credit += !wire->armed && !software->schedule->polled && has_perf(software);

    /* A longer span may hide a switch, so only one of its ends is known to match the counts. */
    int64_t last = clock_ticks();
    if (last - first < software->brief_ticks)
        return (struct software_span){first, last};
    int64_t known = after_switch ? after_switch : first;
    return (struct software_span){known, known};
}

int64_t software_discard(struct software *software, struct tally tally)
{
    if (unlikely(software->samples))
        charge_samples(software, tally, true);
    /* The shim's own faults all succeed, so getrusage() sees them: one call instead of three. */
    const struct schedule *schedule = software->schedule;
    if (!software->wire.armed && schedule->counts_software && !schedule->polled) {
        int64_t now = clock_ticks();
        struct usage usage = usage_of_self();
        if (usage.cpu_ns >= 0 && usage.switches == tally.counted[SLOT_SWITCHES] &&
            usage.faults == software->state->kernel_faults + tally.counted[SLOT_FAULTS]) {
            int64_t later = clock_ticks();
            return later - now < software->brief_ticks ? later : now;
        }
    }
    return software_charge(software, tally).last;
}

void software_watch_samples(struct software *software, struct sample_ring *samples)
{
    software->samples = samples;
    if (!software->schedule->counts_software)
        software->wire = tripwire_on_page(samples->page, false);
}

void software_arm_if_wanted(struct software *software)
{
    if (!software_wants_tripwire(software))
        return;
    bool armed = software->samples
                     ? sample_ring_arm(software->samples, &software->wire)
                     : tripwire_arm(&software->wire, software->schedule->counts_faults);
    software->credit = armed ? 0 : -ARMING_BACKOFF;
}

void software_close(struct software *software)
{
    if (software->wire.armed)
        tripwire_disarm(&software->wire);
    for (size_t i = 0; i < software->schedule->software_group_count; i++)
        group_close(&software->groups[i]);
}
