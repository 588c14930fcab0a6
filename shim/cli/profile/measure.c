#include "cli/profile/measure.h"

#include <stdlib.h>
#include <string.h>

#include "cli/profile/profile.h"
#include "cli/read/extra_columns.h"
#include "config/percentiles.h"
#include "events/added_values.h"
#include "results/format.h"

size_t measure_find(const struct profile *profile, const char *name)
{
    return name_index_find(&profile->measure_names, name);
}

/* Format 1 let a metric have a name that is now a column of every report. */
static const char *renamed(struct profile *profile, const char *name)
{
    return arena_join(profile->arena, STRINGS("own_", name));
}

size_t measure_add(struct profile *profile, const char *name, enum measure_kind kind)
{
    for (enum extra_column extra = 0; kind == KIND_METRIC && extra < EXTRA_COLUMN_COUNT; extra++)
        name = same_word(name, extra_columns[extra]) ? renamed(profile, name) : name;
    size_t index = measure_find(profile, name);
    if (index != NO_MEASURE)
        return index;
    name = arena_strdup(profile->arena, name);
    name_index_add(&profile->measure_names, profile->arena, name, profile->measure_count);
    *ARENA_PUSH(profile->arena, profile->measures, profile->measure_count) = (struct measure){
        .name = name,
        .kind = kind,
        .is_value = kind == KIND_EVENT && is_programs_value(name),
        .nanoseconds = strcasecmp(name, "time_ns") == 0 || strcasecmp(name, "task-clock") == 0 ||
                       strcasecmp(name, "cpu-clock") == 0,
    };
    struct measure *added = &profile->measures[profile->measure_count - 1];
    added->per_mille = kind == KIND_METRIC ? percentile_named(name) : 0;
    added->nanoseconds |= added->per_mille != 0;
    return profile->measure_count - 1;
}

void measures_add_built_in(struct profile *profile)
{
    measure_add(profile, result_columns[COLUMN_CALLS].name, KIND_BUILT_IN);
    measure_add(profile, RESULT_ELAPSED, KIND_BUILT_IN);
    measure_add(profile, result_columns[COLUMN_TIME_NS].name, KIND_BUILT_IN);
    profile->measures[MEASURE_ELAPSED].nanoseconds = true;
}

/* Version 0.1 defined this rate for one thread, where the two times are the same. */
static const char *current_formula(const struct metric_info *metric)
{
    bool is_old_gflops =
        text_equal(metric->name, "gflops") && text_equal(metric->formula, "PAPI_FP_OPS / time_ns");
    return is_old_gflops ? "PAPI_FP_OPS / elapsed_ns" : metric->formula;
}

/* Keeps the first text that it is given, and returns whether a later one differs. */
static bool remember(struct arena *arena, const char **kept, const char *text)
{
    if (text && !*kept)
        *kept = arena_strdup(arena, text);
    return text && strcmp(*kept, text) != 0;
}

void measures_learn(struct profile *profile, const struct result_info *info)
{
    struct arena *arena = profile->arena;
    for (size_t i = 0; i < info->event_count; i++) {
        const struct event_info *event = &info->events[i];
        if (!event->name)
            continue;
        size_t index = measure_add(profile, event->name, KIND_EVENT);
        struct measure *measure = &profile->measures[index];
        measure->conflicting |= remember(arena, &measure->source, event->source);
        measure->conflicting |= remember(arena, &measure->encoding, event->encoding);
        remember(arena, &measure->unit, event->unit);
        remember(arena, &measure->reason, event->reason);
        remember(arena, &measure->caveat, event->caveat);
        measure->hardware |= text_equal(event->source, "hardware");
        measure->of_socket |= text_equal(event->source, RESULT_SOURCE_SOCKET);
        measure->nanoseconds |= text_equal(event->source, "clock");
    }
    for (size_t i = 0; i < info->metric_count; i++) {
        const struct metric_info *metric = &info->metrics[i];
        if (!metric->name)
            continue;
        bool is_built_in = measure_find(profile, metric->name) < BUILT_IN_MEASURES;
        size_t index = measure_add(
            profile, is_built_in ? renamed(profile, metric->name) : metric->name, KIND_METRIC);
        struct measure *measure = &profile->measures[index];
        measure->conflicting |= remember(arena, &measure->formula_text, current_formula(metric));
        if (measure->per_mille) { /* the name is the user's own after all */
            measure->per_mille = 0;
            measure->nanoseconds = false;
        }
        measure->is_ratio |= metric->is_ratio;
    }
}

struct input_search {
    const struct profile *profile;
    struct measure *metric;
};

static size_t find_input(void *context, const char *text, size_t *variable, const char **error)
{
    (void)error;
    const struct input_search *search = context;
    const struct profile *profile = search->profile;
    size_t longest = 0;
    for (size_t i = 0; i < profile->measure_count; i++) {
        const char *name = profile->measures[i].name;
        if (profile->measures[i].kind != KIND_METRIC && strlen(name) > longest &&
            strncasecmp(text, name, strlen(name)) == 0) {
            longest = strlen(name);
            *variable = i;
        }
    }
    if (longest > 0)
        *ARENA_PUSH(profile->arena, search->metric->inputs, search->metric->input_count) =
            *variable;
    return longest;
}

void measures_parse_formulas(struct profile *profile)
{
    for (size_t i = 0; i < profile->measure_count; i++) {
        struct measure *metric = &profile->measures[i];
        const char *error = NULL;
        if (metric->kind == KIND_METRIC && metric->formula_text && !metric->conflicting)
            metric->formula = formula_parse(profile->arena, metric->formula_text, find_input,
                                            &(struct input_search){profile, metric}, &error);
    }
}

bool measure_rests_on_socket(const struct profile *profile, size_t index)
{
    const struct measure *measure = &profile->measures[index];
    bool rests = measure->of_socket;
    for (size_t i = 0; i < measure->input_count; i++)
        rests |= profile->measures[measure->inputs[i]].of_socket;
    return rests;
}
