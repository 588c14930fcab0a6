#include "events/derived.h"

#include <stdlib.h>
#include <string.h>

#include "events/core_pmus.h"
#include "events/formula.h"
#include "events/hybrid.h"
#include "events/name_list.h"
#include "events/presets.h"

enum { LARGEST_FACTOR = 1000000, LONGEST_METRIC = 16384 };

/* Whether `text` starts with "pmu/terms/", as opposed to two divisions. */
static bool starts_with_pmu(struct catalog *catalog, const char *text, const char *slash)
{
    const char *closing = strchr(slash + 1, '/');
    if (!closing || closing - text > MAX_NAME_LENGTH)
        return false;
    const char *pmu = word_in_lower_case(
        catalog->arena, arena_strndup(catalog->arena, text, (size_t)(slash - text)));
    if (slash[1 + strspn(slash + 1, WORD_CHARACTERS BLANKS ",")] == '=')
        return true;
    return slash + 1 + strspn(slash + 1, WORD_CHARACTERS ".-:,='") == closing &&
           (same_word(pmu, "cpu") || word_after(pmu, "cpu_") || same_word(pmu, "msr") ||
            same_word(pmu, "power") || pmu_read(catalog, pmu, "type"));
}

/* The most of `text` that could be one name. */
static size_t longest_name(struct catalog *catalog, const char *text)
{
    static const char delimiters[] = BLANKS "+*/(),^%";
    const char *end = text + strcspn(text, delimiters);
    if (end > text && *end == '/' && starts_with_pmu(catalog, text, end)) {
        end = strchr(end + 1, '/') + 1;
        end += strspn(end, WORD_CHARACTERS ":");
    }
    size_t length = 0;
    for (int dashes = 0; text + length < end && length <= MAX_NAME_LENGTH; length++) {
        if (text[length] == '-' && ++dashes > MAX_NAME_DASHES)
            break;
    }
    return length;
}

/* What a name in a formula stands for: an event, or for a metric something else too. */
struct operand {
    struct named_event event;
    struct definition *metric;
    const char *column; /* "calls", "time_ns" or "elapsed_ns" */
};

static struct operand look_up(struct catalog *catalog, const char *name, bool in_metric)
{
    if (in_metric &&
        (same_word(name, "calls") || same_word(name, "time_ns") || same_word(name, "elapsed_ns")))
        return (struct operand){.column = word_in_lower_case(catalog->arena, name)};
    struct operand operand = {.event = catalog_resolve(catalog, name)};
    if (in_metric && operand.event.verdict == EVENT_MISTAKEN) {
        struct definition *definition = catalog_find_definition(catalog, name);
        if (definition && (definition->kind == DEFINES_METRIC || definition->kind == DEFINES_RATIO))
            return (struct operand){.metric = definition};
    }
    return operand;
}

/* Whether a name with a '-' exists. No native name has one, so this loads no library. */
static bool is_dashed_name(struct catalog *catalog, const char *name)
{
    bool was_trying = catalog->trying;
    catalog->trying = true;
    bool exists = catalog_resolve(catalog, name).verdict != EVENT_MISTAKEN;
    catalog->trying = was_trying;
    return exists || catalog_user_definition(catalog, name);
}

/* Event names hold '-', so a name is tried whole, then up to each '-' from the last. */
static size_t find_operand(struct catalog *catalog, const char *text, bool in_metric,
                           struct operand *operand, const char **error)
{
    const char *whole = arena_strndup(catalog->arena, text, longest_name(catalog, text));
    char *name = arena_strdup(catalog->arena, whole);
    for (char *dash; (dash = strrchr(name, '-')) && !is_dashed_name(catalog, name);)
        *dash = '\0';
    if (!*name)
        return 0;
    *operand = look_up(catalog, name, in_metric);
    if (operand->event.verdict != EVENT_MISTAKEN)
        return strlen(name);
    bool cut = strcmp(name, whole) != 0 && !strchr(name, '-');
    *error = cut ? catalog_resolve(catalog, whole).problem : operand->event.problem;
    return 0;
}

/* What names meant outside the definition that is being resolved. */
struct scope {
    bool in_preset;
    size_t only_core;
};

/* Returns why the definition cannot be entered, or NULL; leave() follows only then. */
static const char *enter(struct catalog *catalog, struct definition *definition,
                         struct scope *outer)
{
    if (definition->being_resolved)
        return arena_printf(catalog->arena, "'%s' is defined by itself", definition->name);
    if (catalog->depth == MAX_DEFINITION_DEPTH)
        return arena_printf(catalog->arena, "definitions are nested more than %d deep",
                            MAX_DEFINITION_DEPTH);
    definition->being_resolved = true;
    catalog->depth++;
    *outer = (struct scope){catalog->in_preset, catalog->only_core};
    catalog->in_preset = !definition->origin;
    /* The user's definitions are the same on every kind of core. */
    catalog->only_core = definition->origin ? 0 : catalog->only_core;
    return NULL;
}

static void leave(struct catalog *catalog, struct definition *definition, const struct scope *outer)
{
    definition->being_resolved = false;
    catalog->depth--;
    catalog->in_preset = outer->in_preset;
    catalog->only_core = outer->only_core;
}

struct sum {
    struct catalog *catalog;
    struct named_event *terms;
    size_t term_count;
};

static size_t find_term(void *context, const char *text, size_t *variable, const char **error)
{
    struct sum *sum = context;
    struct operand operand;
    size_t length = find_operand(sum->catalog, text, false, &operand, error);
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
    if (missing) {
        event.verdict = EVENT_UNAVAILABLE;
        event.problem = sum->term_count == 1 || missing->undefined
                            ? missing->problem
                            : arena_printf(catalog->arena, "its part %s is missing: %s",
                                           missing->name, missing->problem);
        event.undefined = missing->undefined;
        event.part_count = 0;
    }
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

struct named_event derived_event_resolve(struct catalog *catalog, struct definition *definition)
{
    if (definition->resolved)
        return *definition->resolved;
    struct scope outer = {0};
    const char *refusal = enter(catalog, definition, &outer);
    if (refusal)
        return event_mistaken(catalog, "%s", refusal);
    struct named_event *event = arena_alloc(catalog->arena, sizeof(*event));
    *event = resolve_sum(catalog, definition);
    leave(catalog, definition, &outer);
    event->formula = definition->text;
    event->about = definition->about ? definition->about : event->about;
    event->caveat = definition->caveat ? definition->caveat : event->caveat;
    definition->resolved = event;
    return *event;
}

struct expansion {
    struct catalog *catalog;
    struct expanded_metric metric;
    struct text text;
    const char *copied; /* how much of the current formula is in `text` */
    bool on_one_kind;   /* of a metric that other kinds of core lack */
};

static const char *expand(struct expansion *expansion, struct definition *definition);

/* An event of one kind of core needs a name that says so, unless no other kind has it. */
static struct named_event named_for_all(struct catalog *catalog, const struct named_event *event)
{
    size_t only = catalog->only_core;
    catalog->only_core = 0;
    struct named_event whole = catalog_resolve(catalog, event->name);
    if (hybrid_core_types(&whole) != hybrid_core_types(event))
        whole = catalog_resolve(catalog, hybrid_name_on(catalog, only - 1, event->name));
    catalog->only_core = only;
    return whole;
}

static void add_event(struct expansion *expansion, const struct named_event *event)
{
    struct expanded_metric *metric = &expansion->metric;
    text_add(&expansion->text, event->name);
    for (size_t i = 0; i < metric->event_count; i++) {
        if (same_word(metric->events[i].name, event->name))
            return;
    }
    *ARENA_PUSH(expansion->catalog->arena, metric->events, metric->event_count) = *event;
}

static size_t expand_name(void *context, const char *text, size_t *variable, const char **error)
{
    struct expansion *expansion = context;
    struct operand operand;
    size_t length = find_operand(expansion->catalog, text, true, &operand, error);
    if (length == 0)
        return 0;
    *variable = 0;
    text_add_bytes(&expansion->text, expansion->copied, (size_t)(text - expansion->copied));
    if (operand.metric) {
        text_add_char(&expansion->text, '(');
        *error = expand(expansion, operand.metric);
        text_add_char(&expansion->text, ')');
    } else if (operand.column) {
        text_add(&expansion->text, operand.column);
    } else {
        if (expansion->on_one_kind && expansion->catalog->only_core)
            operand.event = named_for_all(expansion->catalog, &operand.event);
        add_event(expansion, &operand.event);
    }
    /* Whoever reads the text back must not take "a-b" for a longer name. */
    text_add(&expansion->text, text[length] == '-' ? " " : "");
    expansion->copied = text + length;
    if (expansion->text.error && !*error)
        *error = arena_printf(expansion->catalog->arena,
                              "the formula, written out, is over %d bytes long", LONGEST_METRIC);
    return *error ? 0 : length;
}

static const char *expand_formula(struct expansion *expansion, struct definition *definition)
{
    struct catalog *catalog = expansion->catalog;
    if (!definition->text) {
        /* A preset metric that this CPU lacks stands for an absent count. */
        struct named_event absent =
            preset_undefined(catalog, arena_printf(catalog->arena, "%s.events", definition->name));
        add_event(expansion, &absent);
        return NULL;
    }
    struct scope outer = {0};
    const char *error = enter(catalog, definition, &outer);
    if (error)
        return error;
    expansion->copied = definition->text;
    if (formula_parse(catalog->arena, definition->text, expand_name, expansion, &error))
        text_add(&expansion->text, expansion->copied);
    leave(catalog, definition, &outer);
    return error;
}

static bool is_defined(struct catalog *catalog, const char *name);

/*
 * A preset metric holds for a hybrid CPU if every kind of core has it by the same formula.
 * Otherwise it is for the first kind that has it, so that a ratio's two sides cover the same time.
 * Returns that kind as a value for catalog.only_core, or 0.
 */
static size_t only_core_of(struct catalog *catalog, const char *name)
{
    size_t count = core_pmus(catalog)->count;
    size_t first = 0;
    size_t agreeing = 0;
    const char *text = NULL;
    for (catalog->only_core = 1; count > 1 && catalog->only_core <= count; catalog->only_core++) {
        if (!is_defined(catalog, name))
            continue;
        const char *own = preset_find(catalog, name)->text;
        first = first ? first : catalog->only_core;
        text = text ? text : own;
        agreeing += strcmp(own, text) == 0;
    }
    catalog->only_core = 0;
    return agreeing == count ? 0 : first;
}

/* Returns the mistake, or NULL. */
static const char *expand(struct expansion *expansion, struct definition *definition)
{
    struct catalog *catalog = expansion->catalog;
    size_t only =
        definition->origin || catalog->only_core ? 0 : only_core_of(catalog, definition->name);
    if (!only)
        return expand_formula(expansion, definition);
    bool outer = expansion->on_one_kind;
    expansion->on_one_kind = true;
    catalog->only_core = only;
    const char *error = expand_formula(expansion, preset_find(catalog, definition->name));
    catalog->only_core = 0;
    expansion->on_one_kind = outer;
    return error;
}

struct expanded_metric metric_expand(struct catalog *catalog, struct definition *definition)
{
    struct expansion expansion = {
        .catalog = catalog,
        .text = text_in(arena_alloc(catalog->arena, LONGEST_METRIC + 1), LONGEST_METRIC + 1)};
    const char *mistake = expand(&expansion, definition);
    if (!mistake && expansion.text.error)
        mistake = arena_printf(catalog->arena, "the formula is over %d bytes long", LONGEST_METRIC);
    if (mistake)
        return (struct expanded_metric){.mistake = mistake};
    expansion.metric.text = text_string(&expansion.text);
    return expansion.metric;
}

static bool is_defined(struct catalog *catalog, const char *name)
{
    struct definition *definition = catalog_find_definition(catalog, name);
    if (!definition || definition->kind == DEFINES_EVENT)
        return !catalog_resolve(catalog, name).undefined;
    struct expanded_metric metric = metric_expand(catalog, definition);
    for (size_t i = 0; i < metric.event_count; i++) {
        if (metric.events[i].undefined)
            return false;
    }
    return true;
}

size_t set_members(struct catalog *catalog, const struct definition *set, const char ***names)
{
    size_t count = 0;
    const char *rest = set->text ? set->text : "";
    for (const char *name; (name = list_next_event(catalog->arena, &rest));) {
        size_t at = 0;
        while (at < count && !same_word((*names)[at], name))
            at++;
        if (at == count && is_defined(catalog, name))
            *ARENA_PUSH(catalog->arena, *names, count) = name;
    }
    return count;
}
