#include "counters/probe.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/sandbox.h"
#include "base/text.h"
#include "counters/group.h"

enum { USER_MODE_PARANOIA = 2, KERNEL_MODE_PARANOIA = 1, SLOTS_CONFIG = 0x400 };

static long kernel_setting(const char *path)
{
    char text[32];
    file_read_small(path, text, sizeof(text));
    return strtol(text, NULL, 10);
}

static long paranoia(void)
{
    return kernel_setting("/proc/sys/kernel/perf_event_paranoid");
}

long probe_highest_sample_rate(void)
{
    return kernel_setting("/proc/sys/kernel/perf_event_max_sample_rate");
}

bool probe_watchdog_is_on(void)
{
    return kernel_setting("/proc/sys/kernel/nmi_watchdog") != 0;
}

/*
 * A pinned trial has put other profilers' events off the PMU until the kernel next multiplexes, and
 * later trials would find their counters free. Starting a pinned group that needs no counter has
 * the kernel hand them out anew.
 */
static void give_counters_back(const struct event_encoding *tried)
{
    struct event_encoding dummy = perf_user_faults;
    dummy.config = PERF_COUNT_SW_DUMMY;
    struct event_encoding cycles = probe_cycles_beside(tried);
    int leader = perf_open(&dummy, &(struct perf_event_attr){.disabled = 1, .pinned = 1}, -1);
    if (leader < 0)
        return;
    int member = perf_open(&cycles, &(struct perf_event_attr){.disabled = 1}, leader);
    if (member >= 0) {
        perf_control(leader, PERF_EVENT_IOC_ENABLE, 0);
        file_close(member);
    }
    file_close(leader);
}

/* Returns a negative errno if the group does not open, or -EBUSY if it gets no counters. */
static int try_group(const struct schedule_group *group, bool pinned, bool *ran)
{
    int fds[MAX_GROUP_SIZE];
    int error = group_open_events(group, pinned, fds);
    if (error)
        return error;
    struct group_reading reading = {0};
    if (!group_read_events(fds[0], group->size, &reading))
        error = -EBUSY;
    *ran = reading.running_ns > 0;
    for (size_t i = 0; i < group->size; i++)
        file_close(fds[i]);
    if (pinned && *ran)
        give_counters_back(&group->members[0].encoding);
    return error;
}

static int try_event(const struct event_encoding *encoding, bool hardware)
{
    bool needs_slots = encoding->needs_slots;
    struct schedule_member members[] = {{.encoding = probe_slots_for(encoding)},
                                        {.encoding = *encoding}};
    struct schedule_group group = {
        .members = members + !needs_slots, .size = 1U + needs_slots, .hardware = hardware};
    bool ran;
    return try_group(&group, hardware, &ran);
}

struct event_encoding probe_slots_for(const struct event_encoding *metric)
{
    struct event_encoding slots = *metric;
    slots.config = SLOTS_CONFIG;
    return slots;
}

struct event_encoding probe_cycles_beside(const struct event_encoding *sibling)
{
    bool generic = sibling->type == PERF_TYPE_HARDWARE || sibling->type == PERF_TYPE_HW_CACHE;
    uint64_t pmu = generic ? sibling->config >> 32 : sibling->type;
    return (struct event_encoding){.type = PERF_TYPE_HARDWARE,
                                   .config = pmu << 32 | PERF_COUNT_HW_CPU_CYCLES,
                                   .exclude_kernel = true,
                                   .exclude_hv = true,
                                   .exclude_guest = sibling->exclude_guest,
                                   .core_type = sibling->core_type};
}

bool probe_group_runs(const struct schedule_group *group)
{
    bool ran = false;
    if (try_group(group, group->is_pinned, &ran) != 0)
        return false;
    if (ran)
        return true;
    /* Pinned, it runs if others had the counters, and still waits if it is for another core. */
    if (!group->is_pinned && try_group(group, true, &ran) != 0)
        return false;
    if (ran) /* the thread may have changed cores just now */
        return try_group(group, false, &ran) == 0 && ran;
    if (!probe_watchdog_is_on())
        return true;
    /* It is for another kind of core, where it could not be tried beside the watchdog's cycles. */
    struct schedule_member members[MAX_GROUP_SIZE];
    struct schedule_group crowded = *group;
    if (group->size == MAX_GROUP_SIZE)
        return false;
    crowded.members = memcpy(members, group->members, group->size * sizeof(*members));
    members[crowded.size++].encoding = probe_cycles_beside(&group->members[0].encoding);
    return try_group(&crowded, true, &ran) == 0;
}

static bool perf_may_open(void)
{
    sandbox_learn_inherited();
    return sandbox_allows(SYSTEM_CALL(SYS_perf_event_open)) &&
           sandbox_allows(SYSTEM_CALL(SYS_ioctl));
}

const char *probe_perf_refusal(struct arena *arena)
{
    static const char filter_remedy[] = "allow perf_event_open (Docker: --cap-add PERFMON; "
                                        "systemd: SystemCallFilter=perf_event_open)";
    if (!perf_may_open())
        return arena_printf(arena, "a seccomp filter kills for perf_event_open; %s", filter_remedy);
    /* Not the fault counter itself: the kernel patches its own code to start and to stop that. */
    struct event_encoding clock = perf_user_faults;
    clock.config = PERF_COUNT_SW_TASK_CLOCK;
    int error = -try_event(&clock, false);
    if (error == 0 || error == EMFILE || error == ENFILE)
        return NULL;
    bool denied = error == EACCES || error == EPERM;
    if (denied && paranoia() > USER_MODE_PARANOIA)
        return arena_printf(arena,
                            "kernel.perf_event_paranoid is %ld; as root, run "
                            "'sysctl kernel.perf_event_paranoid=%d'",
                            paranoia(), USER_MODE_PARANOIA);
    if (sandbox_has_filter())
        return arena_printf(arena, "a seccomp filter refuses perf_event_open (%s); %s",
                            text_of_errno(error), filter_remedy);
    if (error == ENOSYS)
        return "this kernel has no perf events; it needs CONFIG_PERF_EVENTS";
    return arena_printf(arena, "perf_event_open fails (%s)%s", text_of_errno(error),
                        denied ? "; a security module such as SELinux has to allow it" : "");
}

static bool machine_has_pmu(void)
{
    const struct event_encoding generic = {.type = PERF_TYPE_HARDWARE};
    struct event_encoding cycles = probe_cycles_beside(&generic);
    return try_event(&cycles, true) != -ENOENT;
}

static bool means_no_such_event(int error)
{
    return error == ENOENT || error == EINVAL || error == EOPNOTSUPP || error == ENODEV;
}

const char *probe_kernel_mode_refusal(struct arena *arena)
{
    return arena_printf(arena,
                        "it counts in kernel mode, which kernel.perf_event_paranoid = %ld "
                        "forbids; it needs %d or less, or CAP_PERFMON",
                        paranoia(), KERNEL_MODE_PARANOIA);
}

static const char *explain_error(struct arena *arena, const struct raw_event *event,
                                 const struct event_encoding *encoding, int error)
{
    bool hardware = event->source == SOURCE_HARDWARE;
    if ((error == EACCES || error == EPERM) && !encoding->exclude_kernel)
        return probe_kernel_mode_refusal(arena);
    if (hardware && !machine_has_pmu())
        return "this machine has no hardware counters; a virtual machine needs a virtual PMU";
    if (error == EBUSY)
        return "no counter is free for it; a watchdog or another profiler holds them";
    if (means_no_such_event(error))
        return arena_printf(arena, "this %s cannot count it (%s)", hardware ? "CPU" : "kernel",
                            text_of_errno(error));
    return arena_printf(arena, "the kernel refuses it (%s)", text_of_errno(error));
}

const char *probe_refusal(struct arena *arena, const struct raw_event *event)
{
    if (event->source == SOURCE_TASK_CLOCK || event->source == SOURCE_SWITCHES ||
        event->source == SOURCE_USER_FAULTS)
        return NULL; /* these have a fallback */
    if (!raw_event_has_counter(event))
        return NULL;
    if (!perf_may_open())
        return probe_perf_refusal(arena);
    size_t lacking = 0;
    for (size_t i = 0; i < event->encoding_count; i++) {
        const struct event_encoding *encoding = &event->encodings[i];
        int error = -try_event(encoding, event->source == SOURCE_HARDWARE);
        if (error == 0 || (means_no_such_event(error) && ++lacking < event->encoding_count))
            continue;
        const char *general = error == ENOENT ? NULL : probe_perf_refusal(arena);
        return general ? general : explain_error(arena, event, encoding, error);
    }
    return NULL;
}

unsigned probe_lacking_core_types(const struct raw_event *event)
{
    unsigned types = 0;
    for (size_t i = 0; i < event->encoding_count && event->encoding_count > 1; i++) {
        if (means_no_such_event(-try_event(&event->encodings[i], true)))
            types |= 1U << event->encodings[i].core_type;
    }
    return types;
}
