/* Events that are sums of others. */
#include "events/derived.h"

#include <stdlib.h>

#include "events/formula.h"
#include "events/operand.h"

enum { LARGEST_FACTOR = 1000000 };

struct sum {
    struct catalog *catalog;
    struct named_event *terms;
    size_t term_count;
};

static size_t find_term(void *context, const char *text, size_t *variable, const char **error)
{
    struct sum *sum = context;
    struct operand operand;
    size_t length = operand_find(sum->catalog, text, false, &operand, error);
    if (length > 0) {
        *variable = sum->term_count;
        *ARENA_PUSH(sum->catalog->arena, sum->terms, sum->term_count) = operand.event;
    }
    return length;
}

/* Returns false past the limits. */
static bool add_part(struct arena *arena, struct named_event *event, const struct event_part *part,
                     int64_t times)
{
    size_t at = 0;
    while (at < event->part_count &&
           !raw_events_alike(&event->parts[at].raw_event, &part->raw_event))
        at++;
    if (at == event->part_count)
        *ARENA_PUSH(arena, event->parts, event->part_count) =
            (struct event_part){part->raw_event, 0};
    int64_t factor = event->parts[at].factor + times * part->factor;
    event->parts[at].factor = (int32_t)factor;
    return llabs(factor) <= LARGEST_FACTOR && event->part_count <= MAX_EVENT_PARTS;
}

static void drop_cancelled_parts(struct named_event *event)
{
    size_t kept = 0;
    for (size_t i = 0; i < event->part_count; i++) {
        if (event->parts[i].factor != 0)
            event->parts[kept++] = event->parts[i];
    }
    event->part_count = kept;
}

static void take_absence(const struct sum *sum, const struct named_event *missing,
                         struct named_event *event)
{
    event->verdict = EVENT_UNAVAILABLE;
    event->problem = sum->term_count == 1 || missing->undefined || missing->of_socket
                         ? missing->problem
                         : arena_printf(sum->catalog->arena, "its part %s is missing: %s",
                                        missing->name, missing->problem);
    event->undefined = missing->undefined;
    event->part_count = 0;
}

static struct named_event add_up(const struct sum *sum, const struct formula *formula,
                                 const struct definition *definition)
{
    struct catalog *catalog = sum->catalog;
    struct named_event event = {.name = definition->name, .software = true};
    const struct named_event *missing = NULL;
    /* In a sum, a term's factor is the value with that term at 1 and the others at 0. */
    double *unit = arena_alloc(catalog->arena, sum->term_count * sizeof(*unit));
    for (size_t i = 0; i < sum->term_count; i++) {
        const struct named_event *term = &sum->terms[i];
        unit[i] = 1;
        double factor = formula_evaluate(formula, unit);
        unit[i] = 0;
        if (!(factor >= -LARGEST_FACTOR && factor <= LARGEST_FACTOR) || factor != (int32_t)factor)
            return event_mistaken(catalog,
                                  "'%s' needs whole factors up to %d, or a place in [metrics]",
                                  definition->name, LARGEST_FACTOR);
        if (term->of_socket != sum->terms->of_socket)
            return event_mistaken(catalog,
                                  "'%s' adds a socket's events to a thread's; move it to [metrics]",
                                  definition->name);
        event.of_socket = term->of_socket;
        if (term->verdict == EVENT_UNAVAILABLE && !missing)
            missing = term;
        event.software &=
            term->part_count ? term->parts[0].raw_event.source != SOURCE_HARDWARE : term->software;
        event.caveat = event.caveat ? event.caveat : term->caveat;
        for (size_t j = 0; j < term->part_count; j++) {
            if (!add_part(catalog->arena, &event, &term->parts[j], (int64_t)factor))
                return event_mistaken(catalog, "'%s' has over %d parts, or a factor over %d",
                                      definition->name, MAX_EVENT_PARTS, LARGEST_FACTOR);
        }
    }
    drop_cancelled_parts(&event);
    if (!missing && event.part_count == 0)
        return event_mistaken(catalog, "the parts of '%s' cancel out", definition->name);
    if (missing)
        take_absence(sum, missing, &event);
    if (sum->term_count == 1 && event.part_count == 1 && event.parts[0].factor == 1)
        event.about = sum->terms[0].about;
    return event;
}

static struct named_event resolve_sum(struct catalog *catalog, const struct definition *definition)
{
    struct sum sum = {.catalog = catalog};
    const char *error = NULL;
    const struct formula *formula =
        formula_parse(catalog->arena, definition->text, find_term, &sum, &error);
    /* A preset that fails is not the user's mistake. */
    if (!formula && !definition->origin)
        return event_unavailable(catalog, definition->name, "its definition fails here: %s", error);
    if (!formula)
        return event_mistaken(catalog, "%s", error);
    if (!formula_is_sum(formula))
        return event_mistaken(catalog,
                              "'%s' is no sum or difference of events; move it to [metrics]",
                              definition->name);
    return add_up(&sum, formula, definition);
}

static void take_fallback(struct catalog *catalog, const struct definition *definition,
                          struct named_event *event)
{
    struct named_event fallback = catalog_resolve(catalog, definition->fallback);
    if (fallback.verdict != EVENT_ENCODED)
        return;
    fallback.caveat =
        arena_printf(catalog->arena, "taken from %s, which %s. The full count is absent, as %s",
                     fallback.name, fallback.caveat, event->problem);
    fallback.name = event->name;
    fallback.about = event->about;
    *event = fallback;
}

struct named_event derived_event_resolve(struct catalog *catalog, struct definition *definition)
{
    if (definition->resolved)
        return *definition->resolved;
    struct scope outer = {0};
    const char *refusal = definition_enter(catalog, definition, &outer);
    if (refusal)
        return event_mistaken(catalog, "%s", refusal);
    struct named_event *event = arena_alloc(catalog->arena, sizeof(*event));
    *event = resolve_sum(catalog, definition);
    event->formula = definition->text;
    event->about = definition->about ? definition->about : event->about;
    event->caveat = definition->caveat ? definition->caveat : event->caveat;
    if (event->verdict == EVENT_UNAVAILABLE && definition->fallback)
        take_fallback(catalog, definition, event);
    definition_leave(catalog, definition, &outer);
    definition->resolved = event;
    return *event;
}
