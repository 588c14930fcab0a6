#include "events/sysfs_events.h"

#include <stdlib.h>
#include <string.h>

#include "events/core_pmus.h"
#include "events/pmu_terms.h"

#define STARTS_WITH_ANY(name, ...) starts_with_any(name, STRINGS(__VA_ARGS__))

enum { LARGEST_SCALE = 64 };

static bool starts_with_any(const char *name, const char *const prefixes[])
{
    while (*prefixes && !word_after(name, *prefixes))
        prefixes++;
    return *prefixes;
}

/* By name too, so that the answer is the same on a machine without them. */
static bool is_uncore(struct catalog *catalog, const char *pmu)
{
    return STARTS_WITH_ANY(pmu, "uncore", "power", "cstate_", "amd_l3", "amd_df", "amd_umc") ||
           pmu_read(catalog, pmu, "cpumask");
}

static bool only_samples(const char *pmu)
{
    return STARTS_WITH_ANY(pmu, "ibs_", "intel_pt", "intel_bts", "arm_spe", "cs_etm", "kprobe",
                           "uprobe", "breakpoint");
}

struct named_event uncore_event(struct catalog *catalog, const char *name)
{
    return event_mistaken(catalog,
                          "'%s' is an uncore or energy event: it belongs to a whole socket, so no "
                          "thread or region owns its count; 'perf stat -a' reads it",
                          name);
}

static struct named_event refused(struct catalog *catalog, const char *name,
                                  struct term_problem problem)
{
    return problem.valid_elsewhere ? event_unavailable(catalog, name, "%s", problem.cause)
                                   : event_mistaken(catalog, "in '%s', %s", name, problem.cause);
}

/* The kernel may publish a unit for a count, as 2 slots for topdown-total-slots. */
static struct named_event scaled(struct catalog *catalog, const struct raw_event *raw_event,
                                 const char *pmu, const char *terms)
{
    struct named_event event = event_encoded(catalog, raw_event, NULL);
    const char *scale =
        pmu_read(catalog, pmu, arena_printf(catalog->arena, "events/%s.scale", terms));
    char *end = NULL;
    long factor = scale ? strtol(scale, &end, 10) : 1;
    if (scale && (*end || factor < 1 || factor > LARGEST_SCALE))
        event.caveat = arena_printf(catalog->arena, "not multiplied by its scale, %s", scale);
    else
        event.parts[0].factor = (int32_t)factor;
    return event;
}

/* "cpu" stands for every core PMU that understands the terms, whatever the kernel calls it. */
static struct named_event core_event(struct catalog *catalog, const char *name, const char *pmu,
                                     const char *terms)
{
    const struct core_pmus *cores = core_pmus(catalog);
    struct raw_event raw_event = {.name = name, .source = SOURCE_HARDWARE};
    struct term_problem problem = {0};
    const char *used = NULL;
    for (size_t i = 0; i < cores->count; i++) {
        const struct core_pmu *core = &cores->each[i];
        if (!same_word(pmu, "cpu") && !same_word(pmu, core->name))
            continue;
        struct event_encoding encoding = user_mode_encoding(core->type, 0, i);
        struct term_problem outcome = pmu_terms_encode(catalog, core->name, terms, &encoding);
        if (outcome.cause) {
            problem = outcome;
            continue;
        }
        raw_event.encodings[raw_event.encoding_count++] = encoding;
        used = core->name;
    }
    return raw_event.encoding_count ? scaled(catalog, &raw_event, used, terms)
                                    : refused(catalog, name, problem);
}

static bool is_core(struct catalog *catalog, const char *pmu)
{
    const struct core_pmus *cores = core_pmus(catalog);
    for (size_t i = 0; i < cores->count; i++) {
        if (cores->each[i].name && same_word(pmu, cores->each[i].name))
            return true;
    }
    return same_word(pmu, "cpu");
}

static struct named_event absent_pmu(struct catalog *catalog, const char *name, const char *pmu)
{
    if (same_word(pmu, "msr") || STARTS_WITH_ANY(pmu, "cpu_", "armv"))
        return event_unavailable(catalog, name, "there is no PMU '%s' here%s", pmu,
                                 *pmu == 'm' ? "" : "; cpu/.../ names the core PMU of any machine");
    struct spelling spelling = {.typed = pmu};
    const char **names = NULL;
    size_t count = pmu_list(catalog, "", "", &names);
    spelling_offer(&spelling, "cpu");
    for (size_t i = 0; i < count; i++)
        spelling_offer(&spelling, names[i]);
    return event_mistaken(catalog, "unknown PMU '%s' in '%s'%s", pmu, name,
                          spelling_hint(catalog->arena, &spelling));
}

static char *without_blanks(struct arena *arena, const char *typed)
{
    char *name = word_in_lower_case(arena, typed);
    char *to = name;
    for (const char *from = name; *from; from++) {
        if (!strchr(BLANKS, *from))
            *to++ = *from;
    }
    *to = '\0';
    return name;
}

struct named_event pmu_event_resolve(struct catalog *catalog, const char *name)
{
    name = without_blanks(catalog->arena, name);
    size_t length = strspn(name, WORD_CHARACTERS "-");
    const char *closing = length > 0 && name[length] == '/' ? strchr(name + length + 1, '/') : NULL;
    if (!closing || closing[1] || name[strspn(name, WORD_CHARACTERS "-/=,.")])
        return event_mistaken(catalog, "expected PMU/TERMS/ and perhaps u or k, not '%s'", name);
    const char *pmu = arena_strndup(catalog->arena, name, length);
    const char *terms = arena_strndup(catalog->arena, name + length + 1, strlen(name) - length - 2);
    if (is_core(catalog, pmu))
        return core_event(catalog, name, pmu, terms);
    if (only_samples(pmu))
        return event_mistaken(catalog, "'%s' is for sampling or tracing, and has no count", name);
    if (is_uncore(catalog, pmu))
        return uncore_event(catalog, name);
    const char *type = pmu_read(catalog, pmu, "type");
    if (!type || pmu_read(catalog, pmu, "cpus") || STARTS_WITH_ANY(pmu, "cpu_"))
        return absent_pmu(catalog, name, pmu);
    /* Such PMUs refuse exclude bits. */
    struct raw_event raw_event = {.name = name,
                                  .source = SOURCE_POLLED,
                                  .encodings = {{.type = (uint32_t)strtoul(type, NULL, 10)}},
                                  .encoding_count = 1};
    struct term_problem problem = pmu_terms_encode(catalog, pmu, terms, &raw_event.encodings[0]);
    return problem.cause ? refused(catalog, name, problem)
                         : scaled(catalog, &raw_event, pmu, terms);
}

bool core_alias_resolve(struct catalog *catalog, const char *name, struct named_event *event)
{
    if (!*name || name[strspn(name, WORD_CHARACTERS "-")])
        return false;
    const char *alias = word_in_lower_case(catalog->arena, name);
    const char *file = arena_printf(catalog->arena, "events/%s", alias);
    const struct core_pmus *cores = core_pmus(catalog);
    for (size_t i = 0; i < cores->count; i++) {
        if (pmu_read(catalog, cores->each[i].name, file)) {
            *event = core_event(catalog, alias, "cpu", alias);
            return true;
        }
    }
    return false;
}

size_t pmu_event_names(struct catalog *catalog, const char ***names)
{
    size_t count = 0;
    const char **pmus = NULL;
    size_t pmu_count = catalog->cpu_model ? 0 : pmu_list(catalog, "", "", &pmus);
    for (size_t i = 0; i < pmu_count; i++) {
        if (only_samples(pmus[i]) || is_uncore(catalog, pmus[i]))
            continue;
        const char **events = NULL;
        size_t event_count = pmu_list(catalog, pmus[i], "events", &events);
        for (size_t j = 0; j < event_count; j++) {
            if (!strchr(events[j], '.')) /* NAME.scale, NAME.unit */
                *ARENA_PUSH(catalog->arena, *names, count) =
                    arena_printf(catalog->arena, "%s/%s/", pmus[i], events[j]);
        }
    }
    return count;
}
