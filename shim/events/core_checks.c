#include "events/core_checks.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "events/core_pmus.h"
#include "events/cpu_model.h"

enum { SLOTS = 0x0400, FIRST_METRIC = 0x8000, LAST_METRIC = 0x8700, ARM_COMMON_EVENTS = 0x40 };

static bool is_core_code(const struct raw_event *raw_event, const struct event_encoding *encoding)
{
    return raw_event->source == SOURCE_HARDWARE && encoding->type != PERF_TYPE_HARDWARE &&
           encoding->type != PERF_TYPE_HW_CACHE;
}

static void withdraw(struct catalog *catalog, struct named_event *event, const char *problem)
{
    struct named_event absent = event_unavailable(catalog, event->name, "%s", problem);
    absent.about = event->about;
    absent.formula = event->formula;
    *event = absent;
}

void core_check_topdown(struct catalog *catalog, struct named_event *event)
{
    if (event->part_count != 1)
        return;
    struct raw_event *raw_event = &event->parts[0].raw_event;
    bool lacking = false;
    for (size_t i = 0; i < raw_event->encoding_count; i++) {
        struct event_encoding *encoding = &raw_event->encodings[i];
        uint64_t config = encoding->config;
        bool metric = config >= FIRST_METRIC && config <= LAST_METRIC && (config & 0xff) == 0;
        if (!is_core_code(raw_event, encoding) || (!metric && config != SLOTS))
            continue;
        const char *pmu = core_pmus(catalog)->each[encoding->core_type].name;
        bool intel = cpu_vendor(catalog) == VENDOR_INTEL;
        if (pmu ? !pmu_has_event(catalog, pmu, "slots") : !intel || encoding->core_type > 0) {
            lacking |= intel;
            continue;
        }
        raw_event->is_slots = !metric;
        raw_event->needs_slots = encoding->needs_slots = metric;
    }
    if (lacking && !raw_event->is_slots && !raw_event->needs_slots)
        withdraw(catalog, event,
                 "the kernel offers no top-down counters here: they need Ice Lake or later, and "
                 "most hypervisors hide them");
}

static bool lists_code(struct catalog *catalog, const char *pmu, const char *name, uint64_t code)
{
    const char *terms = pmu_read(catalog, pmu, arena_printf(catalog->arena, "events/%s", name));
    const char *value = terms ? word_after(terms, "event=") : NULL;
    return value && strtoull(value, NULL, 0) == code;
}

/* The kernel lists just the common events that the core says it has, mostly by Arm's names. */
static bool is_implemented(struct catalog *catalog, const char *pmu, const char *name,
                           uint64_t code)
{
    if (lists_code(catalog, pmu, word_in_lower_case(catalog->arena, name), code))
        return true;
    const char **names = NULL;
    size_t count = pmu_list(catalog, pmu, "events", &names);
    for (size_t i = 0; i < count; i++) {
        if (lists_code(catalog, pmu, names[i], code))
            return true;
    }
    return count == 0;
}

void core_check_implemented(struct catalog *catalog, struct named_event *event)
{
    if (event->part_count != 1)
        return;
    struct event_part part = event->parts[0];
    struct raw_event *raw_event = &part.raw_event;
    size_t kept = 0;
    for (size_t i = 0; i < raw_event->encoding_count; i++) {
        const struct event_encoding *encoding = &raw_event->encodings[i];
        const char *pmu = is_core_code(raw_event, encoding) && encoding->config < ARM_COMMON_EVENTS
                              ? core_pmus(catalog)->each[encoding->core_type].name
                              : NULL;
        if (!pmu || !word_after(pmu, "armv") ||
            is_implemented(catalog, pmu, raw_event->name, encoding->config))
            raw_event->encodings[kept++] = *encoding;
    }
    raw_event->encoding_count = kept;
    if (kept == 0)
        withdraw(catalog, event, "this Arm core does not implement the event");
    else
        /* A copy, as the parts may be shared. */
        event->parts = memcpy(arena_alloc(catalog->arena, sizeof(part)), &part, sizeof(part));
}
