#include "cli/profile/findings.h"

/* Past this part of the run's own load, others' work is a sizeable part of its values. */
#define NOTABLE_OTHER_LOAD 0.1
/* The kernel's ticks, and the recorder, can account for this much. */
#define LEAST_NOTABLE_CPUS 0.2

static const char *counted_socket_events(const struct profile *profile)
{
    const char *names = NULL;
    for (size_t i = 0; i < profile->measure_count; i++) {
        const struct measure *measure = &profile->measures[i];
        if (measure->of_socket && measure->has_values)
            names = names ? arena_printf(profile->arena, "%s, %s", names, measure->name)
                          : measure->name;
    }
    return names;
}

/* That of the process beside which the others worked the most. */
struct disturbance {
    const struct result *result;
    const struct process_status *process;
    double other_ns;
    bool has_several_hosts;
};

static struct disturbance find_worst(const struct profile *profile)
{
    struct disturbance worst = {.other_ns = -1};
    for (size_t i = 0; i < profile->result_count; i++) {
        const struct result *result = &profile->results[i];
        EACH_PROCESS_OF (result, process) {
            if (!result->merged || !result->has_ini || !(process->other_cpus >= 0))
                continue;
            double other_ns = process->other_cpus * (double)(process->end_ns - process->start_ns);
            worst.has_several_hosts |=
                worst.result && !text_equal(worst.result->host, result->host);
            if (other_ns > worst.other_ns)
                worst = (struct disturbance){result, process, other_ns, worst.has_several_hosts};
        }
    }
    return worst;
}

void findings_about_sockets(const struct profile *profile, struct findings *findings)
{
    struct arena *arena = profile->arena;
    const char *names = counted_socket_events(profile);
    if (!names)
        return;
    struct disturbance worst = find_worst(profile);
    if (!worst.process) {
        findings_add(arena, findings, FINDING_REMARK,
                     "%s: with whatever else the sockets did meanwhile. How busy the rest of the "
                     "machine was is known only from the .ini of a process that ran for 0.1 s.",
                     names);
        return;
    }
    double others = worst.process->other_cpus;
    bool is_notable =
        others >= LEAST_NOTABLE_CPUS && others >= NOTABLE_OTHER_LOAD * worst.process->run_cpus;
    findings_add(arena, findings, is_notable ? FINDING_WARNING : FINDING_REMARK,
                 "%s: with whatever else the sockets did meanwhile. The rest of the machine kept "
                 "%.2f CPUs busy, beside this run's %.2f%s.",
                 names, others, worst.process->run_cpus,
                 worst.has_several_hosts && worst.result->host
                     ? arena_printf(arena, ", on %s, the most disturbed host", worst.result->host)
                     : "");
}
