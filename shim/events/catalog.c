#include "events/catalog.h"

#include <string.h>

#include "events/added_values.h"
#include "events/cache_advice.h"
#include "events/core_checks.h"
#include "events/core_events.h"
#include "events/core_pmus.h"
#include "events/cpu_model.h"
#include "events/derived.h"
#include "events/hybrid.h"
#include "events/kernel_events.h"
#include "events/likwid_advice.h"
#include "events/modes.h"
#include "events/name_list.h"
#include "events/native_advice.h"
#include "events/presets.h"
#include "events/socket_events.h"
#include "events/sysfs_events.h"
#include "events/tracepoints.h"
#include "events/vendor_events.h"

struct known_name {
    struct hash_link link;
    const char *typed;
    struct named_event event;
};

struct named_event event_mistaken(struct catalog *catalog, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *problem = arena_vprintf(catalog->arena, format, arguments);
    va_end(arguments);
    return (struct named_event){.verdict = EVENT_MISTAKEN, .name = "", .problem = problem};
}

struct named_event event_unavailable(struct catalog *catalog, const char *name, const char *format,
                                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *problem = arena_vprintf(catalog->arena, format, arguments);
    va_end(arguments);
    return (struct named_event){.verdict = EVENT_UNAVAILABLE, .name = name, .problem = problem};
}

struct named_event event_encoded(struct catalog *catalog, const struct raw_event *raw_event,
                                 const char *about)
{
    struct event_part *part = arena_alloc(catalog->arena, sizeof(*part));
    *part = (struct event_part){*raw_event, 1};
    return (struct named_event){
        .name = raw_event->name, .about = about, .parts = part, .part_count = 1};
}

struct definition *catalog_user_definition(const struct catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->definition_count; i++) {
        if (same_word(name, catalog->definitions[i].name))
            return &catalog->definitions[i];
    }
    return NULL;
}

struct definition *catalog_find_definition(struct catalog *catalog, const char *name)
{
    struct definition *definition = catalog_user_definition(catalog, name);
    return definition ? definition : preset_find(catalog, name);
}

static struct named_event resolve_definition(struct catalog *catalog, struct definition *definition)
{
    if (definition->kind != DEFINES_EVENT)
        return event_mistaken(catalog, "'%s' is a %s, where only an event will do",
                              definition->name, definition->kind == DEFINES_SET ? "set" : "metric");
    if (definition->text && !definition->origin && !catalog->only_core &&
        core_pmus(catalog)->count > 1)
        return hybrid_preset_resolve(catalog, definition);
    if (definition->text)
        return derived_event_resolve(catalog, definition);
    struct named_event event = preset_undefined(catalog, definition->name);
    event.about = definition->about;
    return event;
}

static void offer_names(struct spelling *spelling, const char *const names[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        spelling_offer(spelling, names[i]);
}

/* Among the names that need no library. */
static struct spelling nearest_name(struct catalog *catalog, const char *name)
{
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < catalog->definition_count; i++)
        spelling_offer(&spelling, catalog->definitions[i].name);
    if (catalog->depth > 0) { /* in a formula */
        spelling_offer(&spelling, "calls");
        spelling_offer(&spelling, "time_ns");
        spelling_offer(&spelling, "elapsed_ns");
    }
    const char **names = NULL;
    size_t count = kernel_event_names(catalog->arena, &names);
    offer_names(&spelling, names, count);
    count = preset_names(catalog, &names);
    offer_names(&spelling, names, count);
    count = pmu_event_names(catalog, &names);
    offer_names(&spelling, names, count);
    if (strchr(name, ':')) {
        count = tracepoint_names(catalog, &names);
        offer_names(&spelling, names, count);
    }
    return spelling;
}

/* perf's modifiers for sampling and scheduling, as in cycles:pp. Returns NULL for other names. */
static const char *foreign_modifier(struct catalog *catalog, const char *name)
{
    size_t length = strcspn(name, ":");
    const char *head = arena_strndup(catalog->arena, name, length);
    struct named_event event;
    const struct definition *definition = catalog_find_definition(catalog, head);
    bool known = kernel_event_resolve(catalog, head, &event) ||
                 raw_event_resolve(catalog, head, &event) || (definition && definition->text);
    return known && name[length] ? name + length + 1 : NULL;
}

/* PAPI's other presets are no misspellings, and the nearest name would count something else. */
static const char *papi_name_left_out(struct arena *arena, const char *name)
{
    const char *rest =
        "BTAC_M CA_INV CA_SHR CA_SNP FNV_INS FP_STAL L1_ICW L2_ICW L3_DCH L3_ICH L3_ICM L3_ICW "
        "L3_STM MEM_RCY TLB_SD";
    const char *typed = word_after(name, "PAPI_");
    for (const char *item; typed && (item = list_next_event(arena, &rest));) {
        if (same_word(item, typed))
            return arena_printf(arena, "PAPI_%s", item);
    }
    return NULL;
}

/* A vendor's numbers, as 0x412e or 2e:41. No event's name is both hex and led by a digit. */
static bool looks_like_code(const char *name)
{
    return strchr(DIGITS, *name) && *name && !name[strspn(name, DIGITS "abcdefABCDEFxXhH:.")];
}

/* For a name whose form shows that it is no native event's. Returns NULL for others. */
static const char *preset_or_cache_problem(struct catalog *catalog, const char *name,
                                           const struct spelling *spelling)
{
    struct arena *arena = catalog->arena;
    if (word_after(name, "PAPI_"))
        return arena_printf(arena, "'%s' is not among the presets%s", name,
                            spelling->nearest ? spelling_hint(arena, spelling)
                                              : "; define it under [events]");
    bool is_near_own = spelling->nearest && catalog_user_definition(catalog, spelling->nearest);
    const char *advice = is_near_own ? NULL : cache_name_advice(arena, name);
    return advice ? arena_printf(arena, "unknown event '%s'; %s", name, advice) : NULL;
}

/* `native` is NULL for a name that libpfm4 could not have. */
static struct named_event unknown_event(struct catalog *catalog, const char *name,
                                        const struct native_name *native)
{
    struct arena *arena = catalog->arena;
    if (catalog->trying)
        return (struct named_event){.verdict = EVENT_MISTAKEN, .name = "", .problem = ""};
    const char *modifier = foreign_modifier(catalog, name);
    if (modifier)
        return event_mistaken(catalog, "'%s' can take the modifiers u, k and h, not '%s'", name,
                              modifier);
    if (strpbrk(name, "{}"))
        return event_mistaken(catalog, "drop the braces in '%s': events are grouped for you", name);
    if (catalog->depth > 0 && same_word(name, "time"))
        return event_mistaken(catalog, "unknown event '%s'; did you mean 'time_ns'?", name);
    if (native && native_name_is_uncore(native))
        return socket_event_by_name(catalog, native->canonical);
    if (looks_like_code(name))
        return event_mistaken(catalog,
                              "unknown event '%s'; write a code as r412e (unit mask, then event) "
                              "or as cpu/event=0x2e,umask=0x41/",
                              name);
    struct named_event event;
    if (catalog->depth == 0 && likwid_group_advice(catalog, name, &event))
        return event;
    const char *left_out = papi_name_left_out(arena, name);
    if (left_out)
        return event_unavailable(catalog, left_out,
                                 "regionstat has no definition of this PAPI preset; give it one "
                                 "under [events]");
    struct spelling spelling = nearest_name(catalog, name);
    const char *problem = preset_or_cache_problem(catalog, name, &spelling);
    if (problem)
        return event_mistaken(catalog, "%s", problem);
    const char *no_library = native ? libpfm_open(catalog)->problem : NULL;
    if (no_library && catalog->wanted_library)
        return event_unavailable(catalog, native->canonical, "%s", no_library);
    bool near_a_plain_name = spelling.nearest;
    bool advised = native && native_event_advice(catalog, native, &spelling, &event);
    /* It may be right, in libpfm4's own spelling. */
    if (no_library && !near_a_plain_name && !(advised && event.verdict == EVENT_UNAVAILABLE))
        return event_unavailable(catalog, native->canonical, "%s%s", no_library,
                                 spelling_hint(arena, &spelling));
    if (advised)
        return event;
    if (spelling.nearest)
        return event_mistaken(catalog, "unknown event '%s'%s", name,
                              spelling_hint(arena, &spelling));
    bool like_tracepoint =
        *name != '-' && strchr(name, ':') && !name[strspn(name, LOWER_CASE DIGITS "_-:")];
    const char *refusal = like_tracepoint ? tracepoints_refusal(catalog) : NULL;
    if (refusal) {
        event = event_unavailable(catalog, name, "%s", refusal);
        event.software = true;
        return event;
    }
    const char *limitation = native ? catalog_cpu(catalog).limitation : NULL;
    return event_mistaken(catalog, "unknown event '%s'; %s", name,
                          limitation ? limitation : "'regionstat list' shows the names");
}

/* In an order that reads no file and loads no library before a name needs it. */
static struct named_event resolve_without_modes(struct catalog *catalog, const char *name)
{
    struct named_event event;
    struct definition *definition = catalog_user_definition(catalog, name);
    if (definition)
        return resolve_definition(catalog, definition);
    const char *unprefixed = word_after(name, "perf::") ? word_after(name, "perf::") : name;
    if (kernel_event_resolve(catalog, unprefixed, &event) ||
        raw_event_resolve(catalog, name, &event) || tracepoint_resolve(catalog, name, &event))
        return event;
    if (added_value_resolve(catalog, name, &event))
        return event;
    if (likwid_counter_advice(catalog, name, &event))
        return event;
    if (strchr(name, '/'))
        return pmu_event_resolve(catalog, name);
    definition = preset_find(catalog, name);
    if (definition &&
        (definition->text || definition->kind != DEFINES_EVENT || word_after(name, "PAPI_")))
        return resolve_definition(catalog, definition);
    /* A set without its @. TOPDOWN is also an event of Intel's, but never without a unit mask. */
    if (!catalog->in_preset && preset_find(catalog, arena_printf(catalog->arena, "@%s", name)))
        return unknown_event(catalog, name, NULL);
    /* Another CPU's preset may be this one's native event, as INST_RETIRED is. */
    struct native_name native;
    bool may_be_native = native_name_parse(catalog->arena, name, &native);
    if (may_be_native &&
        (vendor_event_resolve(catalog, &native, &event) ||
         (!catalog->in_preset && native_event_resolve(catalog, &native, &event)))) {
        core_check_implemented(catalog, &event);
        return event;
    }
    if (core_alias_resolve(catalog, name, &event))
        return event;
    if (catalog->in_preset && (definition || may_be_native))
        return preset_undefined(catalog, definition ? definition->name : native.canonical);
    event = unknown_event(catalog, name, may_be_native ? &native : NULL);
    return definition && event.verdict == EVENT_MISTAKEN ? resolve_definition(catalog, definition)
                                                         : event;
}

struct named_event catalog_resolve(struct catalog *catalog, const char *name)
{
    if (strnlen(name, MAX_NAME_LENGTH + 1) > MAX_NAME_LENGTH)
        return event_mistaken(catalog, "the name %s is over %d bytes long",
                              word_quoted(catalog->arena, name), MAX_NAME_LENGTH);
    /* A name is known apart for each kind of core, and to presets. */
    uint64_t hash = hash_bytes(name, strlen(name)) + 2 * catalog->only_core + catalog->in_preset;
    for (struct hash_link *link = hash_table_chain(&catalog->known, hash); link;
         link = link->next) {
        const struct known_name *known = (const struct known_name *)link;
        if (link->hash == hash && strcmp(known->typed, name) == 0)
            return known->event;
    }
    char *bare = arena_strdup(catalog->arena, name);
    unsigned modes = modes_take(bare);
    struct named_event event = resolve_without_modes(catalog, bare);
    core_check_topdown(catalog, &event);
    if (catalog->only_core)
        hybrid_keep_core_type(catalog, catalog->only_core - 1, &event);
    else
        hybrid_check_coverage(catalog, &event);
    event = modes_apply(catalog, event, modes);
    if (event.verdict != EVENT_MISTAKEN) {
        struct known_name *known = arena_alloc(catalog->arena, sizeof(*known));
        *known = (struct known_name){.typed = arena_strdup(catalog->arena, name), .event = event};
        hash_table_add(&catalog->known, catalog->arena, &known->link, hash);
    }
    return event;
}

void catalog_close(struct catalog *catalog)
{
    libpfm_close(catalog);
}
