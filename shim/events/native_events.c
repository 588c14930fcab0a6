#include "events/native_events.h"

#include <stdlib.h>
#include <string.h>

#include "events/core_pmus.h"
#include "events/kernel_events.h"
#include "events/native_advice.h"
#include "events/vendor_events.h"

enum { TOPDOWN_CODE = 0xa4, FIXED_METRIC_BIT = 0x8000 };

static char *in_upper_case(char *word)
{
    for (char *at = word; *at; at++)
        *at = upper_case(*at);
    return word;
}

/* Unit masks go in upper case and modifiers in lower, whichever CPU this is. */
static const char *canonical_qualifier(struct arena *arena, const char *typed, bool first)
{
    static const char long_forms[][2][7] = {{"cmask", "c"},      {"inv", "i"}, {"edge", "e"},
                                            {"mg", "mg"},        {"mh", "mh"}, {"intx", "intx"},
                                            {"intxcp", "intxcp"}};
    if (first && same_word(typed, "EDGE"))
        return "EDGE"; /* a unit mask of L1D_PEND_MISS */
    for (size_t i = 0; i < COUNT_OF(long_forms); i++) {
        const char *rest = word_after(typed, long_forms[i][0]);
        if (rest && (!*rest || *rest == '='))
            return word_in_lower_case(arena, arena_printf(arena, "%s%s", long_forms[i][1], rest));
    }
    /* Intel's metric files write c1, i1 and e1. */
    if (strchr("cie", *typed) && typed[1] && !typed[1 + strspn(typed + 1, DIGITS)])
        return arena_printf(arena, "%c=%s", *typed, typed + 1);
    /* One letter may be a unit mask, as in L2_LINES_IN:E. */
    if (!typed[1] && first)
        return typed;
    if (!typed[1] || strchr(typed, '=') || word_after(typed, "0x"))
        return word_in_lower_case(arena, typed);
    return in_upper_case(arena_strdup(arena, typed));
}

bool native_name_parse(struct arena *arena, const char *typed, struct native_name *name)
{
    *name = (struct native_name){0};
    char *rest = arena_strdup(arena, typed);
    char *colons = strstr(rest, "::");
    if (colons) {
        *colons = '\0';
        name->pmu = word_in_lower_case(arena, rest);
        rest = colons + 2;
    }
    if (*typed == '=' || typed[strspn(typed, WORD_CHARACTERS ":.=")])
        return false;
    char *dotted = in_upper_case(arena_strdup(arena, rest));
    for (char *colon = dotted; (colon = strchr(colon, ':'));)
        *colon = '.';
    name->dotted = dotted;
    name->bare = name->event = in_upper_case(strsep(&rest, ":."));
    while (rest) {
        const char *qualifier = strsep(&rest, ":.");
        if (!*qualifier || name->qualifier_count == MAX_QUALIFIERS)
            return false;
        qualifier = canonical_qualifier(arena, qualifier, name->qualifier_count == 0);
        name->qualifiers[name->qualifier_count++] = qualifier;
        name->bare = arena_printf(arena, "%s:%s", name->bare, qualifier);
    }
    name->canonical = name->pmu ? arena_printf(arena, "%s::%s", name->pmu, name->bare) : name->bare;
    return *name->event;
}

/* Intel's names for its fixed counters, which some of libpfm4's tables have only under others. */
static const char *fixed_counter_twin(const struct native_name *name)
{
    static const char twins[][2][26] = {{"INST_RETIRED:ANY", "INSTRUCTIONS_RETIRED"},
                                        {"CPU_CLK_UNHALTED:THREAD", "UNHALTED_CORE_CYCLES"},
                                        {"CPU_CLK_UNHALTED:REF", "UNHALTED_REFERENCE_CYCLES"},
                                        {"CPU_CLK_UNHALTED:REF_TSC", "UNHALTED_REFERENCE_CYCLES"}};
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        if (same_word(name->bare, twins[i][0]))
            return twins[i][1];
    }
    return NULL;
}

static const char *about_of(struct catalog *catalog, const char *name)
{
    if (catalog->depth >= MAX_DEFINITION_DEPTH)
        return NULL;
    bool in_preset = catalog->in_preset;
    catalog->in_preset = false;
    catalog->depth++;
    const char *about = catalog_resolve(catalog, name).about;
    catalog->depth--;
    catalog->in_preset = in_preset;
    return about;
}

/* Some descriptions only say "alias for OTHER", where OTHER is an event or a sister unit mask. */
static const char *follow_alias(struct catalog *catalog, const char *event, const char *about)
{
    static const char phrase[] = "lias for ";
    const char *other = strstr(about, phrase);
    if (!other)
        return about;
    other += strlen(phrase);
    const char *found =
        about_of(catalog, event ? arena_printf(catalog->arena, "%s:%s", event, other) : other);
    return found ? found : about;
}

/* The descriptions of the unit masks that were named, or else the event's. */
static const char *describe(struct catalog *catalog, const struct native_name *name,
                            const struct libpfm_event *event)
{
    if (fixed_counter_twin(name))
        return about_of(catalog, fixed_counter_twin(name));
    struct libpfm_attribute *attributes = NULL;
    size_t count = name->qualifier_count ? libpfm_attributes(catalog, event, &attributes) : 0;
    const char *about = "";
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < name->qualifier_count && attributes[i].is_unit_mask; j++) {
            if (same_word(attributes[i].name, name->qualifiers[j]))
                about = arena_printf(catalog->arena, "%s%s%s", about, *about ? "; " : "",
                                     follow_alias(catalog, event->name, attributes[i].about));
        }
    }
    return *about ? about : arena_strdup(catalog->arena, follow_alias(catalog, NULL, event->about));
}

static const char *encode(struct catalog *catalog, const struct libpfm_model *model,
                          const struct native_name *name, struct perf_event_attr *attr)
{
    const char *twin = fixed_counter_twin(name);
    if (twin && !libpfm_encode(catalog, model, twin, attr))
        return NULL;
    const char *error = libpfm_encode(catalog, model, name->bare, attr);
    /* libpfm4 4.13 leaves out the event code of these, so BAD_SPEC_SLOTS would count all slots. */
    if (!error && same_word(name->event, "TOPDOWN") && strstr(name->bare, "_SLOTS") &&
        (attr->config & (FIXED_METRIC_BIT | 0xff)) == 0)
        attr->config |= TOPDOWN_CODE;
    return error;
}

static bool names_virtual_mode(const struct native_name *name)
{
    return strstr(name->bare, ":mg") || strstr(name->bare, ":mh");
}

/* Adds it for the core types that the table is for. Returns false if they have one already. */
static bool add_encodings(struct catalog *catalog, const struct libpfm_model *model,
                          const struct native_name *name, const struct perf_event_attr *attr,
                          struct raw_event *raw_event)
{
    const struct core_pmus *cores = core_pmus(catalog);
    size_t before = raw_event->encoding_count;
    for (size_t core = before ? raw_event->encodings[before - 1].core_type + 1U : 0;
         core < cores->count; core++) {
        /* Architectural events are on every kind of core. */
        if (cores->count > 1 && model->is_cpu &&
            !(model->core_types ? model->core_types >> core & 1
                                : cores->each[core].type == attr->type))
            continue;
        struct event_encoding encoding = core_encoding(catalog, core, attr->config);
        encoding.config1 = attr->config1;
        encoding.config2 = attr->config2;
        encoding.exclude_guest |= names_virtual_mode(name) && attr->exclude_guest;
        encoding.exclude_host = names_virtual_mode(name) && attr->exclude_host;
        raw_event->encodings[raw_event->encoding_count++] = encoding;
    }
    return raw_event->encoding_count > before;
}

/* PERF_COUNT_HW_CPU_CYCLES and the like are the kernel's own events under other names. */
static bool generic_resolve(struct catalog *catalog, struct libpfm_model *model,
                            const struct native_name *name, struct named_event *event)
{
    struct perf_event_attr attr;
    if (!libpfm_find(catalog, model, name->event) || encode(catalog, model, name, &attr))
        return false;
    /* On a CPU with one kind of core, a generic event is its number alone. */
    struct catalog plain = {.arena = catalog->arena, .cpu_model = "intel"};
    const char **names = NULL;
    size_t count = kernel_event_names(catalog->arena, &names);
    for (size_t i = 0; i < count; i++) {
        kernel_event_resolve(&plain, names[i], event);
        const struct event_encoding *encoding = &event->parts[0].raw_event.encodings[0];
        if (encoding->type == attr.type && (uint32_t)encoding->config == attr.config)
            return kernel_event_resolve(catalog, names[i], event);
    }
    return false;
}

static bool is_asked_for(const struct libpfm_model *model, const struct native_name *name)
{
    return model->here && (!name->pmu || same_word(name->pmu, model->name));
}

/* The CPU's own table comes first: round 0 is that one, and the others follow in their order. */
static struct libpfm_model *model_in_turn(struct libpfm *libpfm, size_t round)
{
    struct libpfm_model *model = round == 0 ? libpfm->cpu : &libpfm->models[round - 1];
    return round > 0 && model == libpfm->cpu ? NULL : model;
}

bool native_event_resolve(struct catalog *catalog, const struct native_name *name,
                          struct named_event *event)
{
    struct libpfm *libpfm = libpfm_open(catalog);
    struct raw_event raw_event = {.name = name->canonical, .source = SOURCE_HARDWARE};
    const struct libpfm_event *found = NULL;
    const char *error = NULL;
    const char *about = NULL;
    for (size_t round = 0; round <= libpfm->model_count; round++) {
        struct libpfm_model *model = model_in_turn(libpfm, round);
        if (!model || !is_asked_for(model, name))
            continue;
        if (model->kind == LIBPFM_GENERIC &&
            (name->pmu || word_after(name->event, "PERF_COUNT_")) &&
            generic_resolve(catalog, model, name, event))
            return true;
        const struct libpfm_event *entry =
            model->kind == LIBPFM_CORE ? libpfm_find(catalog, model, name->event) : NULL;
        if (!entry)
            continue;
        struct perf_event_attr attr;
        const char *refusal = encode(catalog, model, name, &attr);
        if (!found) {
            found = entry;
            error = refusal;
        }
        if (!refusal && add_encodings(catalog, model, name, &attr, &raw_event) && !about)
            about = describe(catalog, name, entry);
    }
    if (raw_event.encoding_count > 0)
        *event = event_encoded(catalog, &raw_event, about);
    else if (error)
        *event = native_qualifier_advice(catalog, name, found, error);
    else if (found)
        *event = event_unavailable(catalog, name->canonical,
                                   "libpfm4 does not say which kind of core has it; write it as "
                                   "PMU/event=.../");
    return found;
}

const char *native_event_about(struct catalog *catalog, const struct native_name *name,
                               const struct event_encoding *encoding)
{
    struct libpfm_model *model = libpfm_open(catalog)->cpu;
    const struct libpfm_event *entry = model ? libpfm_find(catalog, model, name->event) : NULL;
    struct perf_event_attr attr;
    return entry && !encode(catalog, model, name, &attr) && attr.config == encoding->config &&
                   attr.config1 == encoding->config1
               ? describe(catalog, name, entry)
               : NULL;
}

static size_t libpfm_names(struct catalog *catalog, const char ***names)
{
    struct arena *arena = catalog->arena;
    const struct libpfm *libpfm = libpfm_open(catalog);
    size_t count = 0;
    for (size_t i = 0; i < libpfm->model_count; i++) {
        struct libpfm_model *model = &libpfm->models[i];
        size_t event_count =
            model->here && model->kind == LIBPFM_CORE ? libpfm_events(catalog, model) : 0;
        const char *prefix = model->is_cpu ? "" : arena_printf(arena, "%s::", model->name);
        for (const struct libpfm_event *event = model->events; event_count--; event++) {
            struct libpfm_attribute *attributes = NULL;
            size_t attribute_count = libpfm_attributes(catalog, event, &attributes);
            size_t before = count;
            for (size_t j = 0; j < attribute_count; j++) {
                if (attributes[j].is_unit_mask)
                    *ARENA_PUSH(arena, *names, count) =
                        arena_printf(arena, "%s%s:%s", prefix, event->name, attributes[j].name);
            }
            if (count == before)
                *ARENA_PUSH(arena, *names, count) =
                    arena_printf(arena, "%s%s", prefix, event->name);
        }
    }
    return count;
}

static void list_names(struct catalog *catalog)
{
    const char **names = NULL;
    size_t count = vendor_event_names(catalog, &names, libpfm_names(catalog, &names));
    if (!names)
        return;
    qsort(names, count, sizeof(*names), compare_strings);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || strcmp(names[kept - 1], names[i]) != 0)
            names[kept++] = names[i];
    }
    catalog->native_names = names;
    catalog->native_name_count = kept;
}

size_t native_event_names(struct catalog *catalog, const char ***names)
{
    if (!catalog->native_names)
        list_names(catalog);
    *names = catalog->native_names;
    return catalog->native_name_count;
}
