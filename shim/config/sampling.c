/* The keys of [sampling]. */
#include <stdlib.h>
#include <string.h>

#include "config/loader.h"
#include "events/kernel_events.h"
#include "events/modes.h"

enum { USUAL_RATE = 1000 };

void sampling_set_event(struct loader *loader, const struct setting *setting)
{
    loader->sampled_event = setting;
}

void sampling_set_rate(struct loader *loader, const struct setting *setting)
{
    char *unit;
    double rate = (double)strtoull(setting->value, &unit, 10);
    unit += strspn(unit, " ");
    bool is_kilo = same_word(unit, "k") || same_word(unit, "kHz");
    rate *= is_kilo ? 1000 : 1;
    loader->sampling_rate = setting;
    if (strchr(DIGITS, *setting->value) && rate >= 1 && rate <= PLAN_MAX_RATE &&
        (is_kilo || !*unit || same_word(unit, "Hz")))
        loader->plan->sampling.rate = (uint32_t)rate;
    else
        loader_mistake(loader, setting->origin,
                       "rate takes a whole number of samples a second, from 1 to %d, not %s",
                       PLAN_MAX_RATE, word_quoted(loader->arena, setting->value));
}

static void add_choice(struct loader *loader, const struct named_event *event, bool may_add_kernel)
{
    struct plan_sampling *sampling = &loader->plan->sampling;
    struct sampled_event *choice = &sampling->choices[sampling->choice_count++];
    *choice = (struct sampled_event){.unavailable = event->problem, may_add_kernel};
    if (event->verdict == EVENT_ENCODED)
        choice->raw_event = event->parts[0].raw_event;
    choice->raw_event.name = event->name;
}

static void add_default_choices(struct loader *loader)
{
    struct named_event event;
    kernel_event_resolve(&loader->catalog, "cycles", &event);
    add_choice(loader, &event, true);
    kernel_event_resolve(&loader->catalog, "cpu-clock", &event);
    add_choice(loader, &event, true);
}

/* A clock is not counted by mode, but its samples are taken by mode. */
static bool add_clock(struct loader *loader, const char *name)
{
    char *bare = arena_strdup(loader->arena, name);
    unsigned modes = modes_take(bare);
    struct named_event event;
    if (!kernel_event_resolve(&loader->catalog, bare, &event) || event.verdict != EVENT_ENCODED ||
        event.parts[0].raw_event.source != SOURCE_TASK_CLOCK || (modes && !(modes & MODE_USER)))
        return false;
    add_choice(loader, &event, !modes || modes & MODE_KERNEL);
    return true;
}

static const char *why_not_sampled(const struct named_event *event)
{
    if (event->part_count != 1 || event->parts[0].factor != 1)
        return "it is worked out from several events; choose one of them";
    const struct raw_event *raw_event = &event->parts[0].raw_event;
    if (raw_event->is_slots || raw_event->needs_slots)
        return "the top-down counters raise no interrupt";
    return raw_event->source == SOURCE_ADDED ? "no counter of a thread feeds it" : NULL;
}

static void add_named_choice(struct loader *loader, const struct setting *setting)
{
    struct named_event event = catalog_resolve(&loader->catalog, setting->value);
    const char *cause = event.verdict == EVENT_ENCODED ? why_not_sampled(&event) : NULL;
    const struct definition *definition =
        event.verdict == EVENT_MISTAKEN ? catalog_find_definition(&loader->catalog, setting->value)
                                        : NULL;
    if (definition && definition->kind != DEFINES_EVENT)
        cause = "it is a metric or a set; choose one event";
    else if (event.verdict == EVENT_MISTAKEN && strchr(setting->value, ',') &&
             !strchr(setting->value, '/'))
        cause = "a run samples one event";
    if (cause)
        loader_mistake(loader, setting->origin, "%s cannot be sampled: %s",
                       word_quoted(loader->arena, setting->value), cause);
    else if (event.verdict == EVENT_MISTAKEN)
        loader_mistake(loader, setting->origin, "%s", event.problem);
    else
        add_choice(loader, &event, false);
}

void sampling_build(struct loader *loader)
{
    struct plan *plan = loader->plan;
    const struct setting *setting = loader->sampled_event;
    bool is_on = setting != NULL;
    bool is_boolean = setting && loader_read_boolean(setting->value, &is_on);
    if (!plan->sampling.rate)
        plan->sampling.rate = USUAL_RATE;
    if (!is_on) {
        /* A config may keep its rate for the runs that ask for samples. */
        if (loader->sampling_rate && *loader->sampling_rate->origin == '-')
            loader_mistake(loader, loader->sampling_rate->origin, "it needs --sample");
    } else if (!plan->recorder) {
        loader_mistake(loader, setting->origin,
                       "the recorder takes the samples; drop recorder = no");
    } else if (is_boolean) {
        add_default_choices(loader);
    } else if (!add_clock(loader, setting->value)) {
        add_named_choice(loader, setting);
    }
}
