#include "events/hybrid.h"

#include <string.h>

#include "events/core_pmus.h"

unsigned hybrid_core_types(const struct named_event *event)
{
    unsigned types = 0;
    for (size_t i = 0; i < event->part_count; i++) {
        const struct raw_event *raw_event = &event->parts[i].raw_event;
        for (size_t j = 0; j < raw_event->encoding_count; j++)
            types |= (unsigned)(raw_event->source == SOURCE_HARDWARE)
                     << raw_event->encodings[j].core_type;
    }
    return types;
}

const char *hybrid_name_on(struct catalog *catalog, size_t core_type, const char *name)
{
    const char *label = core_pmus(catalog)->each[core_type].label;
    const char *terms = word_after(name, "cpu/");
    if (terms)
        return arena_join(catalog->arena, STRINGS(label, "/", terms));
    return strchr(name, '/') ? name : arena_join(catalog->arena, STRINGS(label, "/", name, "/"));
}

struct named_event hybrid_resolve_on(struct catalog *catalog, size_t core_type, const char *name)
{
    size_t outer = catalog->only_core;
    catalog->only_core = core_pmus(catalog)->count > 1 ? core_type + 1 : 0;
    struct named_event event = catalog_resolve(catalog, name);
    catalog->only_core = outer;
    return event;
}

static bool keep_encoding(struct raw_event *raw_event, size_t core_type)
{
    for (size_t i = 0; i < raw_event->encoding_count; i++) {
        if (raw_event->encodings[i].core_type == core_type) {
            raw_event->encodings[0] = raw_event->encodings[i];
            raw_event->encoding_count = 1;
            raw_event->needs_slots = raw_event->encodings[0].needs_slots;
            return true;
        }
    }
    return false;
}

void hybrid_keep_core_type(struct catalog *catalog, size_t core_type, struct named_event *event)
{
    const struct event_part *shared = event->parts;
    event->parts = arena_alloc(catalog->arena, event->part_count * sizeof(*event->parts));
    for (size_t i = 0; i < event->part_count; i++) {
        struct raw_event *raw_event = &event->parts[i].raw_event;
        event->parts[i] = shared[i];
        if (raw_event->source == SOURCE_HARDWARE && !keep_encoding(raw_event, core_type)) {
            *event = event_unavailable(catalog, event->name, "%s does not have %s",
                                       core_pmus(catalog)->each[core_type].label, raw_event->name);
            event->undefined = catalog->in_preset;
            return;
        }
    }
}

static const struct event_part *same_part_in(const struct named_event *event,
                                             const struct event_part *part)
{
    for (size_t i = 0; i < event->part_count; i++) {
        if (event->parts[i].factor == part->factor &&
            same_word(event->parts[i].raw_event.name, part->raw_event.name))
            return &event->parts[i];
    }
    return NULL;
}

/* Returns false unless every kind has the part. It is then one event, as it is by its own name. */
static bool join_part(const struct named_event each[], size_t count, struct event_part *part)
{
    struct event_part joined = *part;
    for (size_t core = 0; core < count; core++) {
        const struct event_part *own = same_part_in(&each[core], part);
        if (!own)
            return false;
        joined.raw_event.encodings[core] = own->raw_event.encodings[0];
        joined.raw_event.needs_slots |= own->raw_event.needs_slots;
    }
    if (part->raw_event.source == SOURCE_HARDWARE) {
        joined.raw_event.encoding_count = count;
        *part = joined;
    }
    return true;
}

/* One text if all kinds agree, and otherwise each after its kind's name. */
static const char *for_each_kind(struct catalog *catalog, const char *const texts[])
{
    const struct core_pmus *cores = core_pmus(catalog);
    const char *joined = NULL;
    bool agree = true;
    for (size_t core = 0; core < cores->count; core++) {
        agree &= texts[core] && texts[0] && strcmp(texts[core], texts[0]) == 0;
        if (texts[core])
            joined = arena_printf(catalog->arena, "%s%son %s, %s", joined ? joined : "",
                                  joined ? "; " : "", cores->each[core].label, texts[core]);
    }
    return agree ? texts[0] : joined;
}

struct named_event hybrid_preset_resolve(struct catalog *catalog,
                                         const struct definition *definition)
{
    size_t count = core_pmus(catalog)->count;
    struct named_event each[MAX_CORE_TYPES];
    const char *formulas[MAX_CORE_TYPES] = {0};
    const char *caveats[MAX_CORE_TYPES] = {0};
    for (size_t core = 0; core < count; core++) {
        each[core] = hybrid_resolve_on(catalog, core, definition->name);
        if (each[core].verdict == EVENT_MISTAKEN || each[core].of_socket)
            return each[core];
        formulas[core] = each[core].problem ? NULL : each[core].formula;
        caveats[core] = each[core].problem ? NULL : each[core].caveat;
    }
    struct named_event sum = {.name = definition->name,
                              .about = definition->about,
                              .formula = for_each_kind(catalog, formulas),
                              .caveat = for_each_kind(catalog, caveats)};
    const struct named_event *absent = &each[0];
    for (size_t core = 0; core < count; core++) {
        absent = absent->undefined ? &each[core] : absent;
        for (size_t i = 0; i < each[core].part_count; i++) {
            struct event_part part = each[core].parts[i];
            bool shared = join_part(each, count, &part);
            if (!shared)
                part.raw_event.name = hybrid_name_on(catalog, core, part.raw_event.name);
            if (!shared || core == 0)
                *ARENA_PUSH(catalog->arena, sum.parts, sum.part_count) = part;
        }
    }
    return sum.part_count ? sum : *absent;
}

void hybrid_check_coverage(struct catalog *catalog, struct named_event *event)
{
    static const char phrase[] = CAVEAT_SOME_CORE_TYPES ": ";
    unsigned types = hybrid_core_types(event);
    if (!types || !catalog->cores || types == (1U << catalog->cores->count) - 1 ||
        (event->caveat && strstr(event->caveat, phrase)))
        return;
    const char *labels = "";
    for (size_t core = 0; core < catalog->cores->count; core++) {
        if (types >> core & 1)
            labels = arena_join(catalog->arena, STRINGS(labels, *labels ? ", " : "",
                                                        catalog->cores->each[core].label));
    }
    event->caveat = arena_join(catalog->arena, STRINGS(event->caveat ? event->caveat : "",
                                                       event->caveat ? "; " : "", phrase, labels));
}
