#include "events/socket_events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/sandbox.h"
#include "events/core_pmus.h"
#include "events/name_list.h"
#include "events/pmu_terms.h"

/* The drivers of the PMUs that are known by name. */
static const struct {
    char prefix[sizeof("amd_umc")];
    char driver[sizeof("the module amd-uncore, Zen 4 and Linux 6.7")];
} families[] = {
    {"power", "the module rapl"},
    {"uncore_", "the module intel-uncore"},
    {"cstate_", "the module intel-cstate"},
    {"amd_l3", "the module amd-uncore"},
    {"amd_df", "the module amd-uncore"},
    {"amd_umc", "the module amd-uncore, Zen 4 and Linux 6.7"},
};

static const char *driver_of(const char *pmu)
{
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        const char *rest = word_after(pmu, families[i].prefix);
        if (rest && (!*rest || rest[-1] == '_' || *rest == '_'))
            return families[i].driver;
    }
    return NULL;
}

const char *socket_pmu_of_box(struct arena *arena, const char *box)
{
    const char *last = strrchr(box, '_');
    bool is_numbered = last && last[1] && !last[1 + strspn(last + 1, DIGITS)];
    return is_numbered ? arena_strndup(arena, box, (size_t)(last - box)) : box;
}

/* As in perf, a name may leave out the box's number, and "uncore_". */
static bool is_box_of(struct arena *arena, const char *box, const char *pmu)
{
    const char *short_name = word_after(box, "uncore_");
    return same_word(box, pmu) || same_word(socket_pmu_of_box(arena, box), pmu) ||
           (short_name && is_box_of(arena, short_name, pmu));
}

/* Those that have a cpumask, with nothing but that and their names. */
static size_t find_boxes(struct catalog *catalog, const char *pmu, size_t most,
                         struct socket_box **boxes)
{
    const char **names = NULL;
    size_t name_count = catalog->cpu_model ? 0 : pmu_list(catalog, "", "", &names);
    size_t count = 0;
    for (size_t i = 0; i < name_count && count < most; i++) {
        const char *cpumask = is_box_of(catalog->arena, names[i], pmu)
                                  ? pmu_read(catalog, names[i], "cpumask")
                                  : NULL;
        if (cpumask && *cpumask)
            *ARENA_PUSH(catalog->arena, *boxes, count) =
                (struct socket_box){.pmu = names[i], .cpumask = cpumask};
    }
    return count;
}

bool socket_pmu_is_named(struct catalog *catalog, const char *pmu)
{
    return driver_of(pmu) || find_boxes(catalog, pmu, 1, &(struct socket_box *){NULL}) > 0;
}

/* Only an event that is given by its name has a scale and a unit. */
static struct term_problem encode(struct catalog *catalog, struct socket_box *box,
                                  const char *terms)
{
    struct arena *arena = catalog->arena;
    const char *type = pmu_read(catalog, box->pmu, "type");
    if (!type)
        return (struct term_problem){"its PMU has no type", .valid_elsewhere = true};
    box->encoding.type = (uint32_t)strtoul(type, NULL, 10);
    struct term_problem problem = pmu_terms_encode(catalog, box->pmu, terms, &box->encoding);
    for (const char *term;
         !problem.cause && !box->scale && !box->unit && (term = list_next_item(arena, &terms));) {
        if (strchr(term, '='))
            continue;
        box->scale = pmu_read(catalog, box->pmu, arena_printf(arena, "events/%s.scale", term));
        box->unit = pmu_read(catalog, box->pmu, arena_printf(arena, "events/%s.unit", term));
    }
    return problem;
}

int socket_box_open(const struct socket_box *box, int cpu, bool is_enabled)
{
    struct perf_event_attr attr = {.type = box->encoding.type,
                                   .size = sizeof(attr),
                                   .config = box->encoding.config,
                                   .config1 = box->encoding.config1,
                                   .config2 = box->encoding.config2,
                                   .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                  PERF_FORMAT_TOTAL_TIME_RUNNING,
                                   .disabled = !is_enabled};
    long fd = system_call(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

/* Disabled, it takes no counter, so any number of ranks can try at once. */
static const char *refusal_of(struct catalog *catalog, const struct socket_box *box)
{
    sandbox_learn_inherited();
    int fd = socket_box_open(box, (int)strtol(box->cpumask, NULL, 10), false);
    if (fd >= 0)
        file_close(fd);
    if (fd >= 0 || fd == -EMFILE)
        return NULL;
    if (fd != -EACCES && fd != -EPERM)
        return arena_printf(catalog->arena, "the PMU %s refuses it (%s)",
                            socket_pmu_of_box(catalog->arena, box->pmu), text_of_errno(-fd));
    char level[16];
    file_read_small("/proc/sys/kernel/perf_event_paranoid", level, sizeof(level));
    if (strtol(level, NULL, 10) <= 0)
        return "a seccomp filter or a security module forbids counting for a whole socket "
               "(Docker: --cap-add PERFMON)";
    return arena_printf(catalog->arena,
                        "kernel.perf_event_paranoid = %s forbids counting for a whole socket; that "
                        "needs 'sysctl kernel.perf_event_paranoid=0', or CAP_PERFMON",
                        level);
}

static struct named_event absent_pmu(struct catalog *catalog, const char *name, const char *pmu)
{
    struct spelling spelling = {.typed = pmu};
    const char **names = NULL;
    size_t count = pmu_list(catalog, "", "", &names);
    for (size_t i = 0; i < count; i++)
        spelling_offer(&spelling, socket_pmu_of_box(catalog->arena, names[i]));
    if (spelling.nearest && spelling.distance > 0 && word_after(pmu, "uncore_"))
        return event_unavailable(catalog, name, "there is no PMU '%s' here%s", pmu,
                                 spelling_hint(catalog->arena, &spelling));
    return event_unavailable(catalog, name,
                             "there is no PMU '%s' here; it needs %s, and few virtual machines "
                             "have it",
                             pmu, driver_of(pmu));
}

static struct named_event resolve_here(struct catalog *catalog, struct raw_event *raw_event,
                                       const char *pmu, const char *terms)
{
    struct socket_box *box = NULL;
    if (find_boxes(catalog, pmu, 1, &box) == 0)
        return absent_pmu(catalog, raw_event->name, pmu);
    struct term_problem problem = encode(catalog, box, terms);
    if (problem.cause && catalog->in_preset)
        return event_unavailable(catalog, raw_event->name, "this machine has no %s",
                                 raw_event->name);
    if (problem.cause)
        return pmu_terms_refused(catalog, raw_event->name, problem);
    const char *refusal = catalog->sysfs ? NULL : refusal_of(catalog, box);
    if (refusal)
        return event_unavailable(catalog, raw_event->name, "%s", refusal);
    struct named_event event = event_encoded(catalog, raw_event, NULL);
    event.unit = box->unit;
    return event;
}

struct named_event socket_event_resolve(struct catalog *catalog, const char *name, const char *pmu,
                                        const char *terms)
{
    struct raw_event raw_event = {.name = name, .source = SOURCE_SOCKET};
    /* Only another machine's own sysfs could say more. */
    struct named_event event = catalog->cpu_model ? event_encoded(catalog, &raw_event, NULL)
                                                  : resolve_here(catalog, &raw_event, pmu, terms);
    event.software = event.of_socket = true;
    return event;
}

size_t socket_event_boxes(struct catalog *catalog, const char *name, struct socket_box **boxes)
{
    const char *slash = strchr(name, '/');
    if (!slash || !slash[1] || !word_ends_with(name, "/"))
        return 0;
    const char *terms = arena_strndup(catalog->arena, slash + 1, strlen(slash) - 2);
    size_t count = find_boxes(catalog, arena_strndup(catalog->arena, name, (size_t)(slash - name)),
                              SIZE_MAX, boxes);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!encode(catalog, &(*boxes)[i], terms).cause)
            (*boxes)[kept++] = (*boxes)[i];
    }
    return kept;
}

struct named_event socket_event_by_name(struct catalog *catalog, const char *name)
{
    return event_mistaken(catalog,
                          "write the socket event '%s' as PMU/TERMS/, such as "
                          "uncore_imc/event=0x04,umask=0x03/ or power/energy-pkg/; 'perf list "
                          "--details' has the terms",
                          name);
}
