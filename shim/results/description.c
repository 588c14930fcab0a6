#include "results/description.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/file.h"
#include "base/system_call.h"
#include "events/added_values.h"
#include "results/format.h"

enum { LONGEST_COMMAND = 16384, MOST_CPUS = 8192, LONGEST_TERM = 160 * MAX_CORE_TYPES };

const char *description_program_path(void)
{
    const char *path = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    bool says_nothing =
        !path || strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/dev/fd/", 8) == 0;
    return says_nothing ? program_invocation_name : path;
}

/* /proc/cpuinfo would name it too, but can stop every CPU to ask for its frequency. */
const char *description_cpu(void)
{
    static union {
        unsigned words[13];
        char text[64];
    } name;
#if defined(__x86_64__)
    bool is_known = *name.text;
    for (unsigned *part = name.words, leaf = 0x80000002; !is_known && leaf <= 0x80000004;
         leaf++, part += 4)
        __cpuid(leaf, part[0], part[1], part[2], part[3]);
#else
    char id[32];
    struct text text = TEXT_IN(name.text);
    if (!*name.text && file_read_small("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1",
                                       id, sizeof(id)) > 0)
        TEXT_ADD(&text, "MIDR ", id);
#endif
    return *name.text ? name.text + strspn(name.text, " ") : NULL;
}

/* As taskset -c writes it. */
static const char *affinity(struct arena *arena)
{
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE] = {0};
    if (system_call(SYS_sched_getaffinity, 0, sizeof(allowed), allowed) < 0)
        return NULL;
    size_t left = (size_t)CPU_COUNT_S(sizeof(allowed), allowed);
    size_t size = left * sizeof("8191,") + 1;
    struct text list = text_in(arena_alloc(arena, size), size);
    for (size_t cpu = 0; left > 0; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof(allowed), allowed))
            continue;
        left--;
        bool continues = cpu > 0 && CPU_ISSET_S(cpu - 1, sizeof(allowed), allowed);
        if (continues && CPU_ISSET_S(cpu + 1, sizeof(allowed), allowed))
            continue;
        if (list.length > 0)
            text_add_char(&list, continues ? '-' : ',');
        text_add_unsigned(&list, cpu);
    }
    return text_string(&list);
}

static const char *command_line(struct arena *arena, char *const arguments[])
{
    size_t size = 1;
    for (size_t i = 0; arguments[i] && size < LONGEST_COMMAND; i++)
        size += strnlen(arguments[i], LONGEST_COMMAND) + 1;
    struct text line = text_in(arena_alloc(arena, size), size);
    for (size_t i = 0; arguments[i] && !line.error; i++)
        TEXT_ADD(&line, i > 0 ? " " : "", arguments[i]);
    return text_string(&line);
}

static const char *encoding_of(struct arena *arena, const struct plan *plan,
                               const struct plan_event *event)
{
    if (event->term_count == 0)
        return NULL;
    size_t size = event->term_count * LONGEST_TERM;
    struct text text = text_in(arena_alloc(arena, size), size);
    struct text *out = &text;
    for (size_t i = 0; i < event->term_count; i++) {
        const struct plan_term *term = &event->terms[i];
        bool derived = event->term_count > 1 || term->factor != 1;
        text_add(out, term->factor < 0 ? (i > 0 ? " - " : "-") : (i > 0 ? " + " : ""));
        if (abs(term->factor) != 1) {
            text_add_unsigned(out, (uint64_t)abs(term->factor));
            text_add(out, " * ");
        }
        text_add(out, derived ? "(" : "");
        raw_event_format(out, &plan->raw_events[term->raw_event]);
        text_add(out, derived ? ")" : "");
    }
    return text_string(out);
}

static struct event_info describe_event(struct arena *arena, const struct schedule *schedule,
                                        const struct plan_event *event)
{
    struct event_info info = {.name = event->name,
                              .source = event->hardware ? RESULT_SOURCE_HARDWARE : "software",
                              .encoding = encoding_of(arena, schedule->plan, event),
                              .unit = event->unit,
                              .reason = schedule_event_refusal(schedule, event),
                              .caveat = schedule_event_caveat(arena, schedule, event)};
    if (event->of_socket)
        info.source = RESULT_SOURCE_SOCKET;
    if (event->hardware || event->term_count == 0)
        return info;
    enum event_source first = schedule->plan->raw_events[event->terms[0].raw_event].source;
    if (first == SOURCE_TASK_CLOCK) {
        info.source = "clock";
    } else if (first == SOURCE_ADDED) {
        info.source = RESULT_SOURCE_ADDED;
        /* As for a value that no plan names, so that the two compare. */
        info.encoding = is_programs_value(event->name) ? NULL : info.encoding;
    } else if (first == SOURCE_USER_FAULTS && !info.reason && schedule->perf_refusal) {
        info.source = "rusage";
        info.reason = schedule->perf_refusal;
    }
    return info;
}

void description_set_columns(struct arena *arena, struct result_info *info,
                             const struct schedule *schedule)
{
    const struct plan *plan = schedule->plan;
    info->label_count = info->event_count = info->metric_count = 0;
    info->has_percentiles = plan->percentiles;
    info->pass = schedule->pass == ALL_PASSES ? -1 : (int64_t)schedule->pass;
    for (size_t i = 0; i < plan->label_count; i++)
        *ARENA_PUSH(arena, info->labels, info->label_count) =
            (struct label_info){plan->labels[i].key, plan->labels[i].value};
    for (size_t i = 0; i < plan->event_count; i++) {
        if (schedule_has_column(schedule, &plan->events[i]))
            *ARENA_PUSH(arena, info->events, info->event_count) =
                describe_event(arena, schedule, &plan->events[i]);
    }
    for (const struct plan_metric *metric = plan->metrics;
         metric < plan->metrics + plan->metric_count; metric++)
        *ARENA_PUSH(arena, info->metrics, info->metric_count) =
            (struct metric_info){metric->name, metric->text, metric->is_ratio};
}

/* Strings are copied, as a program may overwrite its arguments to retitle itself. */
struct result_info description_make(struct arena *arena, const struct schedule *schedule,
                                    const struct run *run, char *const arguments[])
{
    struct utsname system = {0};
    system_call(SYS_uname, &system);
    struct result_info info = result_info_empty();
    info.format = RESULT_FORMAT_VERSION;
    info.version = REGIONSTAT_VERSION;
    info.host = arena_strdup(arena, *system.nodename ? system.nodename : "(none)");
    info.kernel =
        arena_join(arena, STRINGS(system.sysname, " ", system.release, " ", system.machine));
    info.job_id = run->launch.job_id;
    info.ranks = run->launch.ranks;
    description_set_columns(arena, &info, schedule);
    const struct sampler *sampler = &schedule->sampler;
    if (sampler->name)
        info.sampling = (struct sampling_info){sampler->name, schedule->plan->sampling.rate,
                                               sampler->refusal ? NULL : sampler_modes(sampler),
                                               sampler->refusal};

    struct process_info *process = ARENA_PUSH(arena, info.processes, info.process_count);
    *process = process_info_empty();
    process->program = arena_strdup(arena, basename(description_program_path()));
    /* Arguments may hold passwords, and others can often read a result. */
    char *const program_alone[] = {arguments[0], NULL};
    process->command = command_line(arena, schedule->plan->arguments ? arguments : program_alone);
    process->affinity = affinity(arena);
    process->rank = run->launch.rank;
    description_set_run(&info, run);
    return info;
}

void description_set_run(struct result_info *info, const struct run *run)
{
    info->run = run->name;
    info->parent_run = run->parent;
    info->repeat_of = run->repeat_of;
    info->repeat = run->repeat;
    info->processes->invocation = run->invocation;
}
