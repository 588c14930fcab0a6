/* The plan's events and metrics, from the names that were asked for. */
#include <string.h>

#include "config/loader.h"
#include "config/percentiles.h"
#include "config/result_columns.h"
#include "events/added_values.h"
#include "events/derived.h"
#include "events/kernel_events.h"
#include "events/known_cpus.h"
#include "events/name_list.h"
#include "events/presets.h"
#include "results/format.h"

enum { MAX_DEFINITIONS = 1024, MAX_LISTED_NAMES = 1024 };

/* In a result, or in the CSV of a report. */
static bool is_fixed_column(const char *name)
{
    static const char columns[][sizeof("elapsed_ns.upper")] = {
        "elapsed_ns",        "elapsed_ns.upper", "ranks",       "threads.idle",
        "time_ns.idle",      "repeat_of",        "definitions", RESULT_INTERVAL_START,
        RESULT_INTERVAL_END, RESULT_HISTOGRAM};
    for (size_t i = 0; i < RESULT_COLUMN_COUNT; i++) {
        if (same_word(name, result_columns[i].name))
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (same_word(name, columns[i]))
            return true;
    }
    /* No column is named "value", so "value.max" is the program's own. */
    const char *own = is_programs_value(name) ? name + strlen(VALUE_PREFIX) : name;
    return result_column_suffix(own) || word_after(name, "label.");
}

/* Without the option, these names are free. */
static bool is_percentiles_column(const struct plan *plan, const char *name)
{
    return plan->percentiles && percentile_named(name);
}

/* Not in the loader's catalog, which must not settle on a CPU before the user's table is read. */
static bool is_kernel_event(struct arena *arena, const char *name)
{
    struct named_event event;
    return kernel_event_resolve(&(struct catalog){.arena = arena}, name, &event);
}

void columns_define(struct loader *loader, const struct setting *setting, enum definition_kind kind)
{
    struct catalog *catalog = &loader->catalog;
    const char *name = setting->name;
    const char *origin = setting->origin;
    if (!loader_check_name(loader, origin, name))
        return;
    const struct definition *earlier = catalog_user_definition(catalog, name);
    struct named_event value;
    if (is_fixed_column(name) || is_kernel_event(loader->arena, name) ||
        added_value_resolve(catalog, name, &value))
        loader_mistake(loader, origin, "'%s' would collide with another column; rename it", name);
    else if (!*setting->value)
        loader_mistake(loader, origin, "'%s' has no formula", name);
    else if (earlier)
        loader_mistake(loader, origin, "'%s' is already defined, at %s", name, earlier->origin);
    else if (catalog->definition_count == MAX_DEFINITIONS)
        loader_mistake(loader, origin, "there are over %d definitions", MAX_DEFINITIONS);
    else
        *ARENA_PUSH(loader->arena, catalog->definitions, catalog->definition_count) =
            (struct definition){
                .kind = kind, .name = name, .text = setting->value, .origin = origin};
}

/* These return the count itself where they find nothing. */
static size_t find_raw_event(const struct plan *plan, const struct raw_event *raw_event)
{
    size_t at = 0;
    while (at < plan->raw_event_count && !raw_events_alike(&plan->raw_events[at], raw_event))
        at++;
    return at;
}

static size_t find_event(const struct plan *plan, const char *name)
{
    size_t at = 0;
    while (at < plan->event_count && !same_word(plan->events[at].name, name))
        at++;
    return at;
}

static bool has_metric(const struct plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->metric_count; i++) {
        if (same_word(plan->metrics[i].name, name))
            return true;
    }
    return false;
}

static bool has_room(const struct plan *plan, const struct named_event *event)
{
    size_t raw_events = plan->raw_event_count;
    for (size_t i = 0; i < event->part_count; i++)
        raw_events += find_raw_event(plan, &event->parts[i].raw_event) == plan->raw_event_count;
    return plan->event_count < PLAN_MAX_EVENTS && raw_events <= PLAN_MAX_RAW_EVENTS;
}

static bool has_parts_of(const struct plan *plan, const struct plan_event *column,
                         const struct named_event *event)
{
    bool same = column->term_count == event->part_count;
    for (size_t i = 0; same && i < event->part_count; i++)
        same = column->terms[i].raw_event == find_raw_event(plan, &event->parts[i].raw_event) &&
               column->terms[i].factor == event->parts[i].factor;
    return same;
}

static bool is_fixed_topdown(const struct raw_event *raw_event)
{
    return raw_event->is_slots || raw_event->needs_slots;
}

static bool need_the_same_modes(const struct raw_event *one, const struct raw_event *other)
{
    return is_fixed_topdown(one) && is_fixed_topdown(other) &&
           (one->needs_slots || other->needs_slots);
}

/* The metrics are shares of the one `slots` counter, in whatever modes that counts. */
static const char *topdown_in_other_modes(const struct plan *plan, const struct raw_event *added)
{
    for (size_t at = 0; at < plan->event_count; at++) {
        const struct plan_event *column = &plan->events[at];
        for (size_t i = 0; i < column->term_count; i++) {
            const struct raw_event *other = &plan->raw_events[column->terms[i].raw_event];
            if (need_the_same_modes(added, other) &&
                (added->encodings[0].exclude_user != other->encodings[0].exclude_user ||
                 added->encodings[0].exclude_kernel != other->encodings[0].exclude_kernel))
                return column->name;
        }
    }
    return NULL;
}

/* Returns the event's column, or NULL after a mistake. */
static struct plan_event *add_event(struct loader *loader, const char *origin,
                                    const struct named_event *event)
{
    struct plan *plan = loader->plan;
    size_t at = find_event(plan, event->name);
    if (at < plan->event_count && has_parts_of(plan, &plan->events[at], event)) {
        plan->events[at].optional = false;
        return &plan->events[at];
    }
    const char *clash = NULL;
    for (size_t i = 0; i < event->part_count && !clash; i++)
        clash = topdown_in_other_modes(plan, &event->parts[i].raw_event);
    if (clash) {
        loader_mistake(loader, origin,
                       "'%s' and '%s' come from one counter, so they need the same modes (:u, :k)",
                       clash, event->name);
        return NULL;
    }
    if (at < plan->event_count || is_fixed_column(event->name) || has_metric(plan, event->name) ||
        is_percentiles_column(plan, event->name)) {
        loader_mistake(loader, origin, "'%s' would collide with another column", event->name);
        return NULL;
    }
    if (!has_room(plan, event)) {
        loader_mistake(loader, origin, "there are over %d events, or parts of events",
                       PLAN_MAX_EVENTS);
        return NULL;
    }
    struct plan_event *column = ARENA_PUSH(loader->arena, plan->events, plan->event_count);
    *column = (struct plan_event){
        .name = event->name,
        .terms = arena_alloc(loader->arena, event->part_count * sizeof(*column->terms)),
        .term_count = event->part_count,
        .unavailable = event->problem,
        .caveat = event->caveat,
        .unit = event->unit,
        .hardware = event->part_count == 0 && !event->software,
        .of_socket = event->of_socket};
    plan->has_socket_events |= event->of_socket && event->part_count > 0;
    for (size_t i = 0; i < event->part_count; i++) {
        const struct event_part *part = &event->parts[i];
        column->terms[i] = (struct plan_term){find_raw_event(plan, &part->raw_event), part->factor,
                                              part->raw_event.names_core_type};
        if (column->terms[i].raw_event == plan->raw_event_count)
            *ARENA_PUSH(loader->arena, plan->raw_events, plan->raw_event_count) = part->raw_event;
        column->hardware |= part->raw_event.source == SOURCE_HARDWARE;
    }
    return column;
}

struct metric_binding {
    const struct plan *plan;
    const struct plan_metric *metric;
};

static size_t find_column(void *context, const char *text, size_t *variable, const char **error)
{
    (void)error;
    const struct metric_binding *binding = context;
    size_t longest = 0;
    for (size_t i = 0; i < VARIABLE_FIRST_EVENT + binding->metric->event_count; i++) {
        size_t candidate = i;
        const char *name = i == VARIABLE_CALLS ? "calls" : "time_ns";
        if (i >= VARIABLE_FIRST_EVENT) {
            size_t event = binding->metric->events[i - VARIABLE_FIRST_EVENT];
            candidate = VARIABLE_FIRST_EVENT + event;
            name = binding->plan->events[event].name;
        }
        if (word_after(text, name) && strlen(name) > longest) {
            longest = strlen(name);
            *variable = candidate;
        }
    }
    if (word_after(text, RESULT_ELAPSED) && longest < strlen(RESULT_ELAPSED)) {
        longest = strlen(RESULT_ELAPSED);
        *variable = VARIABLE_TIME_NS;
    }
    return longest;
}

static void add_metric(struct loader *loader, const char *origin, struct definition *definition)
{
    struct plan *plan = loader->plan;
    if (has_metric(plan, definition->name))
        return;
    if (plan->metric_count == PLAN_MAX_METRICS) {
        loader_mistake(loader, origin, "there are over %d metrics", PLAN_MAX_METRICS);
        return;
    }
    struct expanded_metric expanded = metric_expand(&loader->catalog, definition);
    struct plan_metric metric = {.name = definition->name,
                                 .text = expanded.text,
                                 .is_ratio = definition->kind == DEFINES_RATIO};
    for (size_t i = 0; i < expanded.event_count; i++) {
        const struct plan_event *column = add_event(loader, origin, &expanded.events[i]);
        if (!column)
            return;
        *ARENA_PUSH(loader->arena, metric.events, metric.event_count) =
            (size_t)(column - plan->events);
    }
    const char *mistake = expanded.mistake;
    struct metric_binding binding = {plan, &metric};
    if (!mistake)
        metric.formula = formula_parse(loader->arena, metric.text, find_column, &binding, &mistake);
    if (mistake)
        loader_mistake(loader, origin, "%s", mistake);
    else if (find_event(plan, metric.name) < plan->event_count ||
             is_percentiles_column(plan, metric.name))
        loader_mistake(loader, origin, "'%s' would collide with another column", metric.name);
    else
        *ARENA_PUSH(loader->arena, plan->metrics, plan->metric_count) = metric;
}

static void add_name(struct loader *loader, const char *origin, const char *name);

static void add_set(struct loader *loader, const char *origin, const struct definition *set)
{
    const char **members = NULL;
    size_t count = set_members(&loader->catalog, set, &members);
    for (size_t i = 0; i < count; i++)
        add_name(loader, origin, members[i]);
    if (count == 0) {
        /* One empty column, without the '@', carries the reason. The name may be the user's too. */
        const char *name = set->name + 1;
        if (catalog_user_definition(&loader->catalog, name))
            name = arena_printf(loader->arena, "%s.events", name);
        struct named_event absent = preset_undefined(&loader->catalog, name);
        add_event(loader, origin, &absent);
    }
}

static void add_name(struct loader *loader, const char *origin, const char *name)
{
    struct named_event event = catalog_resolve(&loader->catalog, name);
    if (event.verdict != EVENT_MISTAKEN) {
        add_event(loader, origin, &event);
        return;
    }
    struct definition *definition = catalog_find_definition(&loader->catalog, name);
    if (definition && definition->origin)
        return; /* check_definitions() adds it, or names the line of its mistake */
    if (definition && definition->kind == DEFINES_SET)
        add_set(loader, origin, definition);
    else if (definition && definition->kind != DEFINES_EVENT)
        add_metric(loader, origin, definition);
    else
        loader_mistake(loader, origin, "%s", event.problem);
}

static void add_list(struct loader *loader, const struct setting *list, size_t *listed)
{
    const char *rest = list->value;
    for (const char *name;
         !loader_gave_up(loader) && (name = list_next_event(loader->arena, &rest));) {
        if (++*listed <= MAX_LISTED_NAMES)
            add_name(loader, list->origin, name);
        else if (*listed == MAX_LISTED_NAMES + 1)
            loader_mistake(loader, list->origin, "over %d names are listed", MAX_LISTED_NAMES);
    }
}

static void add_defaults(struct loader *loader)
{
    static const char names[][17] = {"task-clock", "page-faults", "context-switches", "cycles",
                                     "instructions"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct named_event event;
        kernel_event_resolve(&loader->catalog, names[i], &event);
        struct plan_event *column = add_event(loader, "", &event);
        if (column)
            column->optional = column->hardware;
    }
}

/* Every metric is a column. An event is one only where it is used, but is checked anyway. */
static void check_definitions(struct loader *loader)
{
    struct catalog *catalog = &loader->catalog;
    for (size_t i = 0; i < catalog->definition_count && !loader_gave_up(loader); i++) {
        struct definition *definition = &catalog->definitions[i];
        if (definition->kind != DEFINES_EVENT) {
            add_metric(loader, definition->origin, definition);
            continue;
        }
        struct named_event event = derived_event_resolve(catalog, definition);
        if (event.verdict == EVENT_MISTAKEN)
            loader_mistake(loader, definition->origin, "%s", event.problem);
    }
}

/* What @flops and @memory give together. */
static void add_intensity(struct loader *loader)
{
    const struct plan *plan = loader->plan;
    const char *name = "flops_per_byte";
    if (has_metric(plan, "gflops") && has_metric(plan, "dram_gbs") &&
        !catalog_user_definition(&loader->catalog, name) &&
        find_event(plan, "PAPI_FP_OPS") < plan->event_count &&
        find_event(plan, "dram_bytes") < plan->event_count)
        add_name(loader, "@memory", name);
}

static void add_event_table(struct loader *loader, const struct setting *setting)
{
    const char *fault = known_cpus_add_table(&loader->catalog, setting->value);
    if (fault)
        loader_mistake(loader, setting->origin, "%s", fault);
    else
        loader->plan->event_table = setting->value;
}

void columns_build(struct loader *loader)
{
    if (loader->event_table)
        add_event_table(loader, loader->event_table);
    size_t listed = 0;
    for (size_t i = 0; i < loader->event_list_count; i++)
        add_list(loader, &loader->event_lists[i], &listed);
    if (listed == 0)
        add_defaults(loader);
    if (loader->plan->mpi) {
        add_name(loader, "--mpi", VALUE_MPI_SENT);
        add_name(loader, "--mpi", VALUE_MPI_RECEIVED);
    }
    check_definitions(loader);
    add_intensity(loader);
}
