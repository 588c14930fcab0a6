#include "cli/commands/explain_status.h"

#include "base/say.h"
#include "cli/commands/commands.h"
#include "counters/probe.h"
#include "events/cpu_model.h"
#include "events/derived.h"
#include "events/presets.h"

bool status_choose_cpu(struct catalog *catalog, const char *event_table)
{
    const char *mistake = event_table ? known_cpus_add_table(catalog, event_table) : NULL;
    if (!mistake && catalog->cpu_model)
        mistake = catalog_cpu(catalog).mistake;
    if (mistake)
        SAY(mistake);
    return !mistake;
}

static struct status status_of_event(struct catalog *catalog, const struct named_event *event)
{
    struct status status = {event->verdict, event->problem, event->about};
    for (size_t i = 0; i < event->part_count && !status.refusal && !catalog->cpu_model; i++)
        status.refusal = probe_refusal(catalog->arena, &event->parts[i].raw_event);
    return status;
}

static struct status status_of_metric(struct catalog *catalog, struct definition *definition)
{
    struct expanded_metric metric = metric_expand(catalog, definition);
    if (metric.mistake)
        return (struct status){EVENT_MISTAKEN, metric.mistake, NULL};
    struct status status = {0};
    for (size_t i = 0; i < metric.event_count && status.verdict == EVENT_ENCODED; i++) {
        struct status part = status_of_event(catalog, &metric.events[i]);
        status = part.refusal ? part : status;
    }
    return status;
}

static struct status status_of_set(struct catalog *catalog, const struct definition *set)
{
    const char **members = NULL;
    size_t count = set_members(catalog, set, &members);
    if (count == 0)
        return (struct status){EVENT_UNAVAILABLE, preset_undefined(catalog, set->name).problem,
                               NULL};
    struct status status = {0};
    for (size_t i = 0; i < count && !status.refusal; i++) {
        /* Many CPUs have no dram_joules, and @energy is of use without it. */
        if (i == 0 || !catalog_resolve(catalog, members[i]).of_socket)
            status = status_of_name(catalog, members[i]);
    }
    return status;
}

struct status status_of_name(struct catalog *catalog, const char *name)
{
    struct definition *definition = catalog_find_definition(catalog, name);
    if (!definition || definition->kind == DEFINES_EVENT) {
        struct named_event event = catalog_resolve(catalog, name);
        return status_of_event(catalog, &event);
    }
    struct status status = definition->kind == DEFINES_SET ? status_of_set(catalog, definition)
                                                           : status_of_metric(catalog, definition);
    status.about = definition->about;
    return status;
}

int status_finish(struct catalog *catalog, const struct terminal *terminal, int exit_status)
{
    catalog_close(catalog);
    int error = terminal_flush(terminal);
    if (error)
        SAY("cannot write: ", text_of_errno(error));
    return error ? EXIT_USAGE : exit_status;
}
