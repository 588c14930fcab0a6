#include "counters/software.h"

#include <sys/param.h>

#include "base/clock.h"
#include "counters/permission.h"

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
    if (schedule->software_group_count > 0 && permission_to_open()) {
        /* The first group last, as its time starts the clocks. */
        for (size_t i = schedule->software_group_count; i > 0; i--)
            group_open(&software->groups[i - 1], counted);
    }
    /* getrusage()'s time may lag, which will do for bridging a lost descriptor. */
    STORE(software->cpu_origin_ns, has_perf(software) ? usage.cpu_ns : usage_cpu_ns(0));
    STORE(software->cpu_ns, 0);
    STORE(software->wall_ticks, clock_ticks());
}

void software_open(struct software *software, struct tally tally)
{
    software->brief_ticks = (int64_t)(BRIEF_NS / clock_ns_per_tick());
    struct usage usage = usage_of_self();
    tally_advance(tally, SLOT_SWITCHES, usage.switches);
    STORE(software->kernel_faults, usage.faults);
    open_groups(software, tally.counted, usage);
}

/* Returns whether the first group could be read, and then its thread's time on a CPU. */
static bool read_groups(const struct software *software, struct tally tally, int64_t *cpu_ns)
{
    bool read = false;
    for (size_t i = software->schedule->software_group_count; i > 0; i--) {
        struct group_reading reading;
        read = group_read(&software->groups[i - 1], tally, &reading);
        if (read) {
            group_take_counts(&software->groups[i - 1], tally, &reading);
            *cpu_ns = (int64_t)reading.enabled_ns;
        }
    }
    return read;
}

static void add_off_cpu_time(const struct software *software, struct tally tally, int64_t now,
                             int64_t cpu_ns)
{
    double wall_ns = (double)(now - LOAD(software->wall_ticks)) * clock_ns_per_tick();
    int64_t off_cpu_ns = (int64_t)wall_ns - (cpu_ns - LOAD(software->cpu_ns));
    tally_add(tally, SLOT_OFF_CPU_NS, (uint64_t)MAX(off_cpu_ns, 0));
}

static void take_rusage_faults(const struct software *software, struct tally tally,
                               struct usage usage)
{
    tally_advance(tally, SLOT_FAULTS, usage.faults - LOAD(software->kernel_faults));
    tally_add(tally, SLOT_FROM_RUSAGE, 1);
}

/* Returns the time at which the counts hold, if there was a switch; otherwise 0. */
static int64_t read_everything(struct software *software, struct tally tally)
{
    struct usage usage = usage_of_self();
    bool switched = usage.switches != tally.counted[SLOT_SWITCHES];
    tally_advance(tally, SLOT_SWITCHES, usage.switches);

    int64_t cpu_ns = 0;
    bool read = read_groups(software, tally, &cpu_ns);
    if (!read)
        take_rusage_faults(software, tally, usage);
    STORE(software->kernel_faults, usage.faults - tally.counted[SLOT_FAULTS]);
    if (!switched && read == has_perf(software))
        return 0;

    if (!read)
        cpu_ns = usage_cpu_ns(0) - software->cpu_origin_ns;
    int64_t now = clock_ticks();
    add_off_cpu_time(software, tally, now, cpu_ns);
    STORE(software->wall_ticks, now);
    STORE(software->cpu_ns, cpu_ns);
    if (!read && has_perf(software)) { /* the program closed our descriptor */
        software_close(software);
        open_groups(software, tally.counted, usage);
    }
    return now;
}

struct software_span software_charge(struct software *software, struct tally tally)
{
    struct tripwire *wire = &software->wire;
    int64_t first = clock_ticks();
    SIGNAL_FENCE();
    if (tripwire_is_quiet(wire))
        return (struct software_span){first, first};

    if (wire->armed && !tripwire_take_switch(wire) && software->groups[0].spec->size == 1) {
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
    if (tripwire_is_spent(wire))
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
    /* The shim's own faults all succeed, so getrusage() sees them: one call instead of three. */
    const struct schedule *schedule = software->schedule;
    if (!software->wire.armed && schedule->counts_software && !schedule->polled) {
        int64_t now = clock_ticks();
        struct usage usage = usage_of_self();
        if (usage.switches == tally.counted[SLOT_SWITCHES] &&
            usage.faults == software->kernel_faults + tally.counted[SLOT_FAULTS]) {
            int64_t later = clock_ticks();
            return later - now < software->brief_ticks ? later : now;
        }
    }
    return software_charge(software, tally).last;
}

void software_arm_if_wanted(struct software *software)
{
    if (!software_wants_tripwire(software))
        return;
    bool armed =
        permission_to_open() && tripwire_arm(&software->wire, software->schedule->counts_faults);
    software->credit = armed ? 0 : -ARMING_BACKOFF;
}

int64_t software_peek(const struct software *software, pid_t tid, struct tally tally,
                      char buffer[USAGE_BUFFER_SIZE])
{
    if (!software->schedule->counts_software)
        return clock_ticks();
    int64_t cpu_ns = 0;
    bool read = read_groups(software, tally, &cpu_ns);
    if (!read)
        cpu_ns = usage_cpu_ns(tid) - LOAD(software->cpu_origin_ns);
    int64_t now = clock_ticks();
    add_off_cpu_time(software, tally, now, cpu_ns);

    struct usage usage = {0};
    if (usage_of_thread(tid, buffer, &usage))
        tally_advance(tally, SLOT_SWITCHES, usage.switches);
    else
        tally_add(tally, SLOT_UNREAD, 1);
    if (!read)
        take_rusage_faults(software, tally, usage);
    return now;
}

void software_close(struct software *software)
{
    if (software->wire.armed)
        tripwire_disarm(&software->wire);
    for (size_t i = 0; i < software->schedule->software_group_count; i++)
        group_close(&software->groups[i]);
}
