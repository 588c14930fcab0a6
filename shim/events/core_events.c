#include "events/core_events.h"

#include <linux/perf_event.h>
#include <string.h>

#include "events/core_pmus.h"
#include "events/hybrid.h"
#include "events/pmu_terms.h"

static bool covers(struct catalog *catalog, const char *pmu, size_t core)
{
    return same_word(pmu, "cpu") || same_word(pmu, core_pmus(catalog)->each[core].label);
}

/* Returns the number of kinds if the name covers none. */
static size_t first_core(struct catalog *catalog, const char *pmu)
{
    size_t core = 0;
    while (core < core_pmus(catalog)->count && !covers(catalog, pmu, core))
        core++;
    return core;
}

bool core_pmu_is_named(struct catalog *catalog, const char *pmu)
{
    return first_core(catalog, pmu) < core_pmus(catalog)->count;
}

static struct named_event from_terms(struct catalog *catalog, const char *name, const char *pmu,
                                     const char *terms)
{
    struct raw_event raw_event = {.name = name, .source = SOURCE_HARDWARE};
    struct term_problem problem = {0};
    const char *used = NULL;
    for (size_t core = 0; core < core_pmus(catalog)->count; core++) {
        if (!covers(catalog, pmu, core))
            continue;
        const char *own = core_pmus(catalog)->each[core].name;
        struct event_encoding encoding = core_encoding(catalog, core, 0);
        struct term_problem outcome = pmu_terms_encode(catalog, own, terms, &encoding);
        if (outcome.cause) {
            problem = outcome;
            continue;
        }
        raw_event.encodings[raw_event.encoding_count++] = encoding;
        used = own;
    }
    return raw_event.encoding_count ? pmu_terms_scaled(catalog, &raw_event, used, terms)
                                    : pmu_terms_refused(catalog, name, problem);
}

/* The first term, if it may name an event that sysfs does not: cycles, r1a8, L2_RQSTS.MISS. */
static const char *leading_name(struct catalog *catalog, const char *pmu, const char *terms)
{
    const char *first = arena_strndup(catalog->arena, terms, strcspn(terms, ","));
    if (!*first || first[strcspn(first, "=:")] == '=')
        return NULL;
    for (size_t core = 0; core < core_pmus(catalog)->count; core++) {
        if (!covers(catalog, pmu, core))
            continue;
        struct event_encoding unused = {0};
        if (!pmu_terms_encode(catalog, core_pmus(catalog)->each[core].name, first, &unused).cause)
            return NULL;
    }
    return first;
}

/* Terms after a name, as in cpu/uops_issued.any,cmask=1/. */
static struct named_event with_terms(struct catalog *catalog, struct named_event event,
                                     const char *name, const char *terms)
{
    struct raw_event raw_event = event.parts[0].raw_event;
    uint32_t type = raw_event.encodings[0].type;
    if (event.part_count > 1 || event.parts[0].factor != 1 || type == PERF_TYPE_HARDWARE ||
        type == PERF_TYPE_HW_CACHE)
        return event_mistaken(catalog, "in '%s', %s is not one code, so it takes no terms", name,
                              event.name);
    raw_event.name = name;
    raw_event.is_slots = raw_event.needs_slots = false;
    for (size_t i = 0; i < raw_event.encoding_count; i++) {
        struct event_encoding *encoding = &raw_event.encodings[i];
        struct term_problem problem = pmu_terms_encode(
            catalog, core_pmus(catalog)->each[encoding->core_type].name, terms, encoding);
        if (problem.cause)
            return pmu_terms_refused(catalog, name, problem);
        encoding->needs_slots = false;
    }
    return event_encoded(catalog, &raw_event, NULL);
}

static struct named_event resolve_on_pmu(struct catalog *catalog, const char *name, const char *pmu,
                                         const char *terms)
{
    const char *first = leading_name(catalog, pmu, terms);
    if (!first)
        return from_terms(catalog, name, pmu, terms);
    bool one_kind = !same_word(pmu, "cpu") && core_pmus(catalog)->count > 1;
    size_t core = first_core(catalog, pmu);
    struct named_event event =
        one_kind ? hybrid_resolve_on(catalog, core, first) : catalog_resolve(catalog, first);
    /* Another machine's kernel may list a plain word, as it does mem-loads. */
    if (event.verdict == EVENT_MISTAKEN)
        return strpbrk(first, ":.") ? event : from_terms(catalog, name, pmu, terms);
    const char *rest = terms + strlen(first);
    name = arena_join(catalog->arena, STRINGS(pmu, "/", event.name, rest, "/"));
    if (event.verdict == EVENT_ENCODED && !hybrid_core_types(&event))
        return event_mistaken(catalog, "%s is no event of a core; drop '%s/'", event.name, pmu);
    if (event.verdict == EVENT_ENCODED && *rest)
        return with_terms(catalog, event, name, rest + 1);
    /* Its parts must not be taken for those of all kinds of core. */
    const struct event_part *parts = event.parts;
    event.parts = arena_alloc(catalog->arena, event.part_count * sizeof(*parts));
    for (size_t i = 0; i < event.part_count; i++) {
        event.parts[i] = parts[i];
        if (one_kind)
            event.parts[i].raw_event.name = hybrid_name_on(catalog, core, parts[i].raw_event.name);
    }
    event.name = name;
    return event;
}

struct named_event core_event_resolve(struct catalog *catalog, const char *name, const char *pmu,
                                      const char *terms)
{
    struct named_event event = resolve_on_pmu(catalog, name, pmu, terms);
    for (size_t i = 0; i < event.part_count && !same_word(pmu, "cpu"); i++)
        event.parts[i].raw_event.names_core_type = true;
    return event;
}

bool core_alias_resolve(struct catalog *catalog, const char *name, struct named_event *event)
{
    if (!*name || name[strspn(name, WORD_CHARACTERS "-")])
        return false;
    const char *alias = word_in_lower_case(catalog->arena, name);
    for (size_t core = 0; core < core_pmus(catalog)->count; core++) {
        if (pmu_has_event(catalog, core_pmus(catalog)->each[core].name, alias)) {
            *event = from_terms(catalog, alias, "cpu", alias);
            return true;
        }
    }
    return false;
}
