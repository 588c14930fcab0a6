#include "events/sysfs_events.h"

#include <stdlib.h>
#include <string.h>

#include "events/core_events.h"
#include "events/core_pmus.h"
#include "events/pmu_terms.h"
#include "events/socket_events.h"

#define STARTS_WITH_ANY(name, ...) starts_with_any(name, STRINGS(__VA_ARGS__))

static bool starts_with_any(const char *name, const char *const prefixes[])
{
    while (*prefixes && !word_after(name, *prefixes))
        prefixes++;
    return *prefixes;
}

static bool only_samples(const char *pmu)
{
    return STARTS_WITH_ANY(pmu, "ibs_", "intel_pt", "intel_bts", "arm_spe", "cs_etm", "kprobe",
                           "uprobe", "breakpoint");
}

static struct named_event absent_pmu(struct catalog *catalog, const char *name, const char *pmu)
{
    if (same_word(pmu, "msr") || STARTS_WITH_ANY(pmu, "cpu_", "armv", "apple_"))
        return event_unavailable(catalog, name, "there is no PMU '%s' here%s", pmu,
                                 *pmu == 'm' ? "" : "; cpu/.../ names the core PMU of any machine");
    struct spelling spelling = {.typed = pmu};
    const char **names = NULL;
    size_t count = pmu_list(catalog, "", "", &names);
    spelling_offer(&spelling, "cpu");
    for (size_t i = 0; i < count; i++)
        spelling_offer(&spelling, socket_pmu_of_box(catalog->arena, names[i]));
    return event_mistaken(catalog, "unknown PMU '%s' in '%s'%s", pmu, name,
                          spelling_hint(catalog->arena, &spelling));
}

static char *without_blanks(struct arena *arena, const char *typed)
{
    char *name = arena_strdup(arena, typed);
    char *to = name;
    for (const char *from = name; *from; from++) {
        if (!strchr(BLANKS, *from))
            *to++ = *from;
    }
    *to = '\0';
    return name;
}

static struct named_event resolve_unnamed(struct catalog *catalog, const char *name)
{
    size_t length = strspn(name, WORD_CHARACTERS "-");
    const char *closing = length > 0 && name[length] == '/' ? strchr(name + length + 1, '/') : NULL;
    if (!closing || closing[1] || name[strspn(name, WORD_CHARACTERS "-/=,.:")])
        return event_mistaken(catalog, "expected PMU/TERMS/ and perhaps u or k, not '%s'", name);
    const char *pmu = arena_strndup(catalog->arena, name, length);
    const char *terms = arena_strndup(catalog->arena, name + length + 1, strlen(name) - length - 2);
    if (core_pmu_is_named(catalog, pmu))
        return core_event_resolve(catalog, name, pmu, terms);
    if (only_samples(pmu))
        return event_mistaken(catalog, "'%s' is for sampling or tracing, and has no count", name);
    if (socket_pmu_is_named(catalog, pmu))
        return socket_event_resolve(catalog, name, pmu, terms);
    const char *type = pmu_read(catalog, pmu, "type");
    if (!type || pmu_read(catalog, pmu, "cpus") || STARTS_WITH_ANY(pmu, "cpu_"))
        return absent_pmu(catalog, name, pmu);
    /* Such PMUs refuse exclude bits. */
    struct raw_event raw_event = {.name = name,
                                  .source = SOURCE_POLLED,
                                  .encodings = {{.type = (uint32_t)strtoul(type, NULL, 10)}},
                                  .encoding_count = 1};
    struct term_problem problem = pmu_terms_encode(catalog, pmu, terms, &raw_event.encodings[0]);
    return problem.cause ? pmu_terms_refused(catalog, name, problem)
                         : pmu_terms_scaled(catalog, &raw_event, pmu, terms);
}

/* Cuts the term name=NAME or name='NAME' out of "pmu/terms/". Returns NAME, or NULL. */
static const char *take_name_term(struct arena *arena, char *text)
{
    char *term = strcasestr(text, ",name=");
    term = term ? term : strcasestr(text, "/name=");
    if (!term)
        return NULL;
    const char *value = term + strlen(",name=");
    const char *quote = *value == '\'' || *value == '"' ? strchr(value + 1, *value) : NULL;
    const char *rest = quote ? quote + 1 : value + strcspn(value, ",/");
    const char *name = quote ? arena_strndup(arena, value + 1, (size_t)(quote - value - 1))
                             : arena_strndup(arena, value, (size_t)(rest - value));
    if (*term == '/' && *rest == ',') {
        term++;
        rest++;
    }
    memmove(term, rest, strlen(rest) + 1);
    return name;
}

struct named_event pmu_event_resolve(struct catalog *catalog, const char *name)
{
    char *text = without_blanks(catalog->arena, name);
    /* All boxes, as perf also takes them. */
    char *star = strstr(text, "*/");
    if (star && star > text && star + 1 == strchr(text, '/'))
        memmove(star - (star[-1] == '_'), star + 1, strlen(star + 1) + 1);
    const char *chosen = take_name_term(catalog->arena, text);
    if (chosen &&
        (strchr(DIGITS ".-:=", *chosen) || chosen[strspn(chosen, WORD_CHARACTERS ".-:=")]))
        return event_mistaken(catalog,
                              "name= takes a letter, then letters, digits and any of _ . - : =, "
                              "not %s",
                              word_quoted(catalog->arena, chosen));
    struct named_event event = resolve_unnamed(catalog, word_in_lower_case(catalog->arena, text));
    if (chosen && event.verdict != EVENT_MISTAKEN) {
        event.name = chosen;
        event.renamed = true;
    }
    return event;
}

size_t pmu_event_names(struct catalog *catalog, const char ***names)
{
    size_t count = 0;
    const char **pmus = NULL;
    struct hash_table listed = {0};
    size_t pmu_count = catalog->cpu_model ? 0 : pmu_list(catalog, "", "", &pmus);
    for (size_t i = 0; i < pmu_count; i++) {
        const char *pmu = pmu_read(catalog, pmus[i], "cpumask")
                              ? socket_pmu_of_box(catalog->arena, pmus[i])
                              : pmus[i];
        if (only_samples(pmu) ||
            !hash_table_add_once(&listed, catalog->arena, hash_bytes(pmu, strlen(pmu))))
            continue;
        const char **events = NULL;
        size_t event_count = pmu_list(catalog, pmus[i], "events", &events);
        for (size_t j = 0; j < event_count; j++) {
            if (!strchr(events[j], '.')) /* NAME.scale, NAME.unit */
                *ARENA_PUSH(catalog->arena, *names, count) =
                    arena_printf(catalog->arena, "%s/%s/", pmu, events[j]);
        }
    }
    return count;
}
