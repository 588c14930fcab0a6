#include "events/vendor_events.h"

#include <string.h>

#include "events/core_pmus.h"
#include "events/cpu_model.h"
#include "events/pmu_terms.h"

/* A name that a CPU's list has. */
struct listed_event {
    struct event_code code;
    char *name;
    size_t masks; /* how many of the qualifiers are part of that; the others are modifiers */
};

static char *with_colons(char *name)
{
    for (char *dot = name; (dot = strchr(dot, '.'));)
        *dot = ':';
    return name;
}

/* The longest that the list has, since a mask may look like a modifier, as in L2_LINES_IN.E. */
static bool find_listed(struct arena *arena, const struct known_cpu *cpu,
                        const struct native_name *name, struct listed_event *listed)
{
    if (!cpu || !cpu->table || (name->pmu && !known_cpu_has_name(cpu, name->pmu)))
        return false;
    listed->name = arena_strdup(arena, name->dotted);
    listed->masks = name->qualifier_count;
    while (!event_table_find(cpu->table, cpu->listed_as, listed->name, &listed->code)) {
        if (listed->masks-- == 0)
            return false;
        *strrchr(listed->name, '.') = '\0';
    }
    with_colons(listed->name);
    return true;
}

/* The PMU's term for one of libpfm4's modifiers, as "cmask=1" for "c=1"; NULL if there is none. */
static const char *term_for(struct arena *arena, const char *modifier)
{
    static const char terms[][2][9] = {{"c", "cmask"},    {"i", "inv"},      {"e", "edge"},
                                       {"t", "any"},      {"intx", "in_tx"}, {"intxcp", "in_tx_cp"},
                                       {"ldlat", "ldlat"}};
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        const char *value = word_after(modifier, terms[i][0]);
        if (value && (!*value || *value == '='))
            return arena_printf(arena, "%s%s", terms[i][1], value);
    }
    return NULL;
}

/* Returns the first qualifier that is no modifier for this CPU, or NULL. */
static const char *apply_modifiers(struct catalog *catalog, const struct native_name *name,
                                   size_t first, struct event_encoding *encoding)
{
    for (size_t i = first; i < name->qualifier_count; i++) {
        const char *term = term_for(catalog->arena, name->qualifiers[i]);
        if (!term || pmu_terms_encode(catalog, NULL, term, encoding).cause)
            return name->qualifiers[i];
    }
    return NULL;
}

static const char *canonical_name(struct arena *arena, const struct native_name *name,
                                  const struct listed_event *listed)
{
    const char *text =
        name->pmu ? arena_join(arena, STRINGS(name->pmu, "::", listed->name)) : listed->name;
    for (size_t i = listed->masks; i < name->qualifier_count; i++)
        text =
            arena_join(arena, STRINGS(text, ":", word_in_lower_case(arena, name->qualifiers[i])));
    return text;
}

bool vendor_event_resolve(struct catalog *catalog, const struct native_name *name,
                          struct named_event *event)
{
    struct raw_event raw_event = {.source = SOURCE_HARDWARE};
    for (size_t core = 0; core < core_pmus(catalog)->count; core++) {
        struct listed_event listed;
        if (!find_listed(catalog->arena, cpu_of_core(catalog, core), name, &listed))
            continue;
        struct event_encoding encoding = core_encoding(catalog, core, listed.code.config);
        encoding.config1 = listed.code.config1;
        if (apply_modifiers(catalog, name, listed.masks, &encoding))
            continue;
        raw_event.name = canonical_name(catalog->arena, name, &listed);
        raw_event.encodings[raw_event.encoding_count++] = encoding;
    }
    if (raw_event.encoding_count == 0)
        return false;
    *event = event_encoded(
        catalog, &raw_event,
        catalog->describes ? native_event_about(catalog, name, &raw_event.encodings[0]) : NULL);
    return true;
}

bool vendor_event_is_on(struct arena *arena, const struct known_cpu *cpu,
                        const struct native_name *name)
{
    struct native_name bare = *name;
    bare.pmu = NULL;
    struct listed_event listed;
    if (!find_listed(arena, cpu, &bare, &listed))
        return false;
    for (size_t i = listed.masks; i < name->qualifier_count; i++) {
        if (cpu->vendor == VENDOR_ARM || !term_for(arena, name->qualifiers[i]))
            return false;
    }
    return true;
}

const char *vendor_event_bad_modifier(struct catalog *catalog, const struct native_name *name)
{
    for (size_t core = 0; core < core_pmus(catalog)->count; core++) {
        const struct known_cpu *cpu = cpu_of_core(catalog, core);
        struct listed_event listed;
        struct event_encoding unused = {0};
        const char *bad = find_listed(catalog->arena, cpu, name, &listed)
                              ? apply_modifiers(catalog, name, listed.masks, &unused)
                              : NULL;
        if (bad)
            return arena_printf(
                catalog->arena, "%s can take the modifiers %s, not '%s'", listed.name,
                cpu->vendor == VENDOR_ARM ? "u, k and h" : "u, k, h, i, e and c=0 to c=255",
                word_in_lower_case(catalog->arena, bad));
    }
    return NULL;
}

size_t vendor_event_names(struct catalog *catalog, const char ***names, size_t count)
{
    size_t first = count;
    for (size_t core = 0; core < core_pmus(catalog)->count; core++) {
        const struct known_cpu *cpu = cpu_of_core(catalog, core);
        if (cpu && cpu->table)
            count = event_table_names(catalog->arena, cpu->table, cpu->listed_as, names, count);
    }
    for (size_t i = first; i < count; i++)
        with_colons((char *)(*names)[i]);
    return count;
}
