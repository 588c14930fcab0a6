#include "cli/commands/explain_words.h"

#include <inttypes.h>
#include <string.h>

#include "events/core_pmus.h"
#include "events/cpu_model.h"
#include "events/native_events.h"
#include "events/presets.h"

/* Bits of x86's event select registers. */
enum { EDGE = 1 << 18, ANY_THREAD = 1 << 21, INVERT = 1 << 23, THRESHOLD_SHIFT = 24 };

enum { MISSES_NAMED = 6 };

static bool is_coded(const struct raw_event *event)
{
    uint32_t type = event->encodings[0].type;
    return event->source == SOURCE_HARDWARE && type != PERF_TYPE_HARDWARE &&
           type != PERF_TYPE_HW_CACHE;
}

/* 0 for an event that has no such bits. */
static uint64_t x86_config(struct catalog *catalog, const struct raw_event *event)
{
    return is_coded(event) && cpu_vendor(catalog) != VENDOR_ARM ? event->encodings[0].config : 0;
}

const char *words_for_modes(const struct raw_event *event)
{
    const struct event_encoding *encoding = &event->encodings[0];
    if (encoding->exclude_user)
        return encoding->exclude_kernel ? "in the hypervisor only" : "in kernel mode only";
    if (encoding->exclude_kernel)
        return encoding->exclude_hv ? "in user mode only (:k is for the kernel, :uk for both)"
                                    : "in user mode and in the hypervisor";
    return "in user and kernel mode";
}

const char *words_for_filter(struct catalog *catalog, const struct raw_event *event)
{
    struct arena *arena = catalog->arena;
    uint64_t config = x86_config(catalog, event);
    unsigned threshold = config >> THRESHOLD_SHIFT & 0xff;
    const char *words = NULL;
    if (threshold > 0) {
        const char *condition =
            threshold == 1 ? config & INVERT ? "did not occur at all" : "occurred at least once"
                           : arena_printf(arena, "occurred %s %u times",
                                          config & INVERT ? "fewer than" : "at least", threshold);
        words = arena_printf(arena, "c=%u%s%s: it counts %s in which the base event %s", threshold,
                             config & INVERT ? ", i" : "", config & EDGE ? ", e" : "",
                             config & EDGE ? "stretches of cycles" : "cycles", condition);
    } else if (config & (INVERT | EDGE)) {
        words = config & EDGE ? "e: it counts the times that the condition begins; Intel's cores "
                                "need c=1 or more with it"
                              : "i does nothing without a counter mask; add c=1";
    }
    if (config & ANY_THREAD && cpu_vendor(catalog) == VENDOR_INTEL)
        words = comma_list_add(arena, words, "t: it includes the core's other hardware thread");
    return words;
}

static bool mentions(const char *text, const char *const words[])
{
    while (text && *words && !strcasestr(text, *words))
        words++;
    return text && *words;
}

/* Whether a native event counts data misses of a cache, to judge by its name and description. */
static bool counts_misses(struct catalog *catalog, const char *name, const char *level)
{
    struct named_event event = catalog_resolve(catalog, name);
    if (event.verdict != EVENT_ENCODED ||
        mentions(name, STRINGS("L1I", "CODE", "IFETCH", "TLB", "PREFETCH", "PF", "OFFCORE", "_WB",
                               "PEND")) ||
        mentions(event.about, STRINGS("cycles", "outstanding", "instruction cache")))
        return false;
    if (strcasestr(name, arena_printf(catalog->arena, "%s_MISS", level)))
        return true;
    return word_after(name, level) &&
           (mentions(name, STRINGS("MISS", ":REPL")) || mentions(event.about, STRINGS("miss")));
}

const char *words_for_misses(struct catalog *catalog, const struct raw_event *event)
{
    static const char *const levels[][3] = {
        {"L1", "L1", "PAPI_L1_DCM"}, {"L2", "L2", "PAPI_L2_DCM"}, {"L3", "LLC", "PAPI_L3_TCM"}};
    struct arena *arena = catalog->arena;
    uint64_t config = x86_config(catalog, event);
    if (!(config & INVERT) || !strcasestr(event->name, "HIT"))
        return NULL;
    const char *warning =
        "cycles with no hit are not misses: a cycle with no access at all counts too";
    size_t level = 0;
    while (level < COUNT_OF(levels) &&
           !mentions(event->name, STRINGS(levels[level][0], levels[level][1])))
        level++;
    if (level == COUNT_OF(levels))
        return warning;
    const char *preset = levels[level][2];
    const char *list = preset_find(catalog, preset)->text ? preset : NULL;
    const char **names = NULL;
    size_t count = native_event_names(catalog, &names);
    for (size_t i = 0, named = 0; i < count && named < MISSES_NAMED; i++) {
        if (counts_misses(catalog, names[i], levels[level][0]) ||
            counts_misses(catalog, names[i], levels[level][1])) {
            list = comma_list_add(arena, list, names[i]);
            named++;
        }
    }
    return list ? arena_printf(arena, "%s. These count %s misses: %s", warning, levels[level][0],
                               list)
                : warning;
}

const char *words_for_perf(struct catalog *catalog, const struct raw_event *event)
{
    struct arena *arena = catalog->arena;
    const struct core_pmus *cores = core_pmus(catalog);
    const char *list = NULL;
    for (size_t i = 0; is_coded(event) && i < event->encoding_count; i++) {
        const struct event_encoding *encoding = &event->encodings[i];
        const char *pmu = cores->each[encoding->core_type].label;
        const char *modes =
            arena_printf(arena, "%s%s%s", encoding->exclude_user ? "" : "u",
                         encoding->exclude_kernel ? "" : "k", encoding->exclude_hv ? "" : "h");
        const char *extra =
            encoding->config1 ? arena_printf(arena, ",config1=0x%" PRIx64, encoding->config1) : "";
        list = comma_list_add(arena, list,
                              cores->count == 1 && !*extra
                                  ? arena_printf(arena, "r%" PRIx64 ":%s", encoding->config, modes)
                                  : arena_printf(arena, "%s/config=0x%" PRIx64 "%s/%s", pmu,
                                                 encoding->config, extra, modes));
    }
    return list;
}

const char *words_for_twins(struct catalog *catalog, const struct raw_event *event,
                            const char **about)
{
    const char **names = NULL;
    size_t count = is_coded(event) ? native_event_names(catalog, &names) : 0;
    const struct event_encoding *encoding = &event->encodings[0];
    const char *list = NULL;
    for (size_t i = 0; i < count; i++) {
        struct named_event twin = catalog_resolve(catalog, names[i]);
        const char *rest = word_after(event->name, names[i]);
        if (twin.part_count != 1 || (rest && (!*rest || *rest == ':')))
            continue;
        const struct event_encoding *other = &twin.parts[0].raw_event.encodings[0];
        if (other->type != encoding->type || other->config != encoding->config ||
            other->config1 != encoding->config1)
            continue;
        list = comma_list_add(catalog->arena, list, twin.name);
        *about = *about ? *about : twin.about;
    }
    return list;
}
