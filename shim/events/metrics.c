/* Metrics, written out as formulas over events, and the sets that hold them. */
#include <string.h>

#include "events/core_pmus.h"
#include "events/derived.h"
#include "events/formula.h"
#include "events/hybrid.h"
#include "events/name_list.h"
#include "events/operand.h"
#include "events/presets.h"

enum { LONGEST_METRIC = 16384 };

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
    size_t length = operand_find(expansion->catalog, text, true, &operand, error);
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
    const char *error = definition_enter(catalog, definition, &outer);
    if (error)
        return error;
    expansion->copied = definition->text;
    if (formula_parse(catalog->arena, definition->text, expand_name, expansion, &error))
        text_add(&expansion->text, expansion->copied);
    definition_leave(catalog, definition, &outer);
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
