/* Every key of the config file, and what it sets. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/duration.h"
#include "config/loader.h"
#include "events/name_list.h"

enum { LONGEST_RUN_NAME = 200, LONGEST_LABEL = 4096, LONGEST_DIRECTORY = PATH_MAX - 1024 };

static const char boolean_words[][6] = {"no", "yes", "false", "true", "off", "on", "0", "1"};

bool loader_read_boolean(const char *word, bool *value)
{
    for (size_t i = 0; i < COUNT_OF(boolean_words); i++) {
        if (same_word(word, boolean_words[i])) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

static void set_boolean(struct loader *loader, const struct setting *setting, bool *field)
{
    if (loader_read_boolean(setting->value, field))
        return;
    struct spelling spelling = {.typed = setting->value};
    for (size_t i = 0; i < COUNT_OF(boolean_words); i++)
        spelling_offer(&spelling, boolean_words[i]);
    loader_mistake(loader, setting->origin, "%s takes yes or no, not %s%s", setting->key->name,
                   word_quoted(loader->arena, setting->value),
                   spelling_hint(loader->arena, &spelling));
}

static void set_compensate(struct loader *loader, const struct setting *setting)
{
    set_boolean(loader, setting, &loader->plan->compensate);
}

static void set_strict(struct loader *loader, const struct setting *setting)
{
    set_boolean(loader, setting, &loader->plan->strict);
}

static void set_openmp(struct loader *loader, const struct setting *setting)
{
    set_boolean(loader, setting, &loader->plan->openmp);
}

static void set_mpi(struct loader *loader, const struct setting *setting)
{
    set_boolean(loader, setting, &loader->plan->mpi);
}

static void set_percentiles(struct loader *loader, const struct setting *setting)
{
    set_boolean(loader, setting, &loader->plan->percentiles);
}

static void set_checkpoint(struct loader *loader, const struct setting *setting)
{
    set_boolean(loader, setting, &loader->plan->checkpoint);
}

static void set_recorder(struct loader *loader, const struct setting *setting)
{
    set_boolean(loader, setting, &loader->plan->recorder);
}

static void set_arguments(struct loader *loader, const struct setting *setting)
{
    set_boolean(loader, setting, &loader->plan->arguments);
}

static void set_layout(struct loader *loader, const struct setting *setting)
{
    struct spelling spelling = {.typed = setting->value};
    spelling_offer(&spelling, "process");
    spelling_offer(&spelling, "host");
    loader->plan->host_layout = same_word(setting->value, "host");
    if (!loader->plan->host_layout && !same_word(setting->value, "process"))
        loader_mistake(loader, setting->origin, "layout takes process or host, not %s%s",
                       word_quoted(loader->arena, setting->value),
                       spelling_hint(loader->arena, &spelling));
}

static void set_threads(struct loader *loader, const struct setting *setting)
{
    const char *value = setting->value;
    if (same_word(value, "all"))
        loader->plan->threads_kept = UINT64_MAX;
    else if (!value[strspn(value, DIGITS)])
        loader->plan->threads_kept = strtoull(value, NULL, 10);
    else
        loader_mistake(loader, setting->origin, "threads takes a whole number or all, not %s",
                       word_quoted(loader->arena, value));
}

static void set_interval(struct loader *loader, const struct setting *setting)
{
    int64_t ns = 0;
    if (same_word(setting->value, "none") ||
        (duration_parse(setting->value, &ns) && ns >= PLAN_SHORTEST_INTERVAL_NS &&
         ns <= PLAN_LONGEST_INTERVAL_NS))
        loader->plan->interval_ns = ns;
    else
        loader_mistake(loader, setting->origin,
                       "interval takes a time from 10ms to 24h, such as 100ms or 5s, not %s",
                       word_quoted(loader->arena, setting->value));
    loader->interval_origin = setting->origin;
}

static void set_directory(struct loader *loader, const struct setting *setting)
{
    if (strlen(setting->value) > LONGEST_DIRECTORY)
        loader_mistake(loader, setting->origin, "the directory's name is over %d bytes long",
                       LONGEST_DIRECTORY);
    else if (word_after(setting->value, "~/") || *setting->value == '$')
        loader_mistake(loader, setting->origin, "'~' and '$' are not expanded; write %s in full",
                       word_quoted(loader->arena, setting->value));
    else
        loader->plan->output_dir = setting->value;
}

static void set_run(struct loader *loader, const struct setting *setting)
{
    const char *name = setting->value;
    if (*name == '.' || strchr(name, '/') || strlen(name) > LONGEST_RUN_NAME)
        loader_mistake(loader, setting->origin,
                       "%s cannot name a run's directory: use up to %d bytes, no '/', and no '.' "
                       "first",
                       word_quoted(loader->arena, name), LONGEST_RUN_NAME);
    else
        loader->plan->run_name = name;
}

static void add_programs(struct loader *loader, const struct setting *setting)
{
    struct plan *plan = loader->plan;
    const char *rest = setting->value;
    for (const char *pattern; (pattern = list_next_item(loader->arena, &rest));)
        *ARENA_PUSH(loader->arena, plan->programs, plan->program_count) = pattern;
}

static void add_functions(struct loader *loader, const struct setting *setting)
{
    struct plan *plan = loader->plan;
    const char *rest = setting->value;
    for (const char *pattern; (pattern = list_next_function(loader->arena, &rest));) {
        if (plan->function_count == PLAN_MAX_FUNCTIONS) {
            loader_mistake(loader, setting->origin, "the limit is %d patterns; use globs",
                           PLAN_MAX_FUNCTIONS);
            return;
        }
        if (strcmp(pattern, "!") == 0)
            loader_mistake(loader, setting->origin, "'!' needs a pattern after it");
        else if (*pattern)
            *ARENA_PUSH(loader->arena, plan->functions, plan->function_count) = pattern;
    }
}

static void add_markers(struct loader *loader, const struct setting *setting)
{
    const char *rest = setting->value;
    for (const char *name; (name = list_next_event(loader->arena, &rest));) {
        struct spelling spelling = {.typed = name};
        tool_set tools = same_word(name, "all") ? ALL_TOOLS : 0;
        for (enum marker_tool tool = 0; tool < TOOL_COUNT; tool++) {
            tools |= same_word(name, marker_tool_name(tool)) ? TOOL_BIT(tool) : 0;
            spelling_offer(&spelling, marker_tool_name(tool));
        }
        loader->plan->markers |= tools;
        if (!tools && !same_word(name, "none"))
            loader_mistake(loader, setting->origin, "markers takes all or some of %s, not %s%s",
                           marker_tools_list(loader->arena, ALL_TOOLS),
                           word_quoted(loader->arena, name),
                           spelling_hint(loader->arena, &spelling));
    }
}

static void set_label(struct loader *loader, const char *origin, struct plan_label label)
{
    struct plan *plan = loader->plan;
    if (!loader_check_name(loader, origin, label.key))
        return;
    label.key = word_in_lower_case(loader->arena, label.key);
    size_t at = 0;
    while (at < plan->label_count && !same_word(plan->labels[at].key, label.key))
        at++;
    if (at == PLAN_MAX_LABELS || strlen(label.value) > LONGEST_LABEL)
        loader_mistake(loader, origin, "the limit is %d labels of %d bytes each", PLAN_MAX_LABELS,
                       LONGEST_LABEL);
    else if (at < plan->label_count)
        plan->labels[at].value = label.value;
    else
        *ARENA_PUSH(loader->arena, plan->labels, plan->label_count) = label;
}

static void add_labels(struct loader *loader, const struct setting *setting)
{
    struct arena *arena = loader->arena;
    if (setting->name) {
        set_label(loader, setting->origin, (struct plan_label){setting->name, setting->value});
        return;
    }
    const char *rest = setting->value;
    for (const char *pair; (pair = list_next_item(arena, &rest));) {
        const char *equals = strchr(pair, '=');
        if (equals)
            set_label(loader, setting->origin,
                      (struct plan_label){word_trimmed(arena, pair, (size_t)(equals - pair)),
                                          word_trimmed(arena, equals + 1, strlen(equals + 1))});
        else
            loader_mistake(loader, setting->origin, "expected KEY=VALUE, not %s",
                           word_quoted(arena, pair));
    }
}

static void add_events(struct loader *loader, const struct setting *setting)
{
    *ARENA_PUSH(loader->arena, loader->event_lists, loader->event_list_count) = *setting;
}

static void set_event_table(struct loader *loader, const struct setting *setting)
{
    loader->event_table = setting;
}

static void define_event(struct loader *loader, const struct setting *setting)
{
    columns_define(loader, setting, DEFINES_EVENT);
}

static void define_metric(struct loader *loader, const struct setting *setting)
{
    bool ratio =
        word_ends_with(setting->name, "hit_ratio") || word_ends_with(setting->name, "miss_ratio");
    columns_define(loader, setting, ratio ? DEFINES_RATIO : DEFINES_METRIC);
}

const struct key config_keys[] = {
    {"counters", "events", "EVENTS", "-e", LIST, add_events},
    {"counters", "compensate", "COMPENSATE", NULL, ONE_VALUE, set_compensate},
    {"counters", "strict", "STRICT", NULL, ONE_VALUE, set_strict},
    {"counters", "event_table", "EVENT_TABLE", NULL, ONE_VALUE, set_event_table},
    {"events", NULL, NULL, NULL, FORMULA, define_event},
    {"metrics", NULL, NULL, NULL, FORMULA, define_metric},
    {"regions", "functions", "FUNCTIONS", "-f", LIST, add_functions},
    {"regions", "openmp", "OPENMP", "--openmp", ONE_VALUE, set_openmp},
    {"regions", "mpi", "MPI", "--mpi", ONE_VALUE, set_mpi},
    {"regions", "markers", "MARKERS", "--markers", LIST, add_markers},
    {"regions", "percentiles", "PERCENTILES", "--percentiles", ONE_VALUE, set_percentiles},
    {"regions", "programs", "PROGRAMS", NULL, LIST, add_programs},
    {"sampling", "event", "SAMPLE", "--sample", ONE_VALUE, sampling_set_event},
    {"sampling", "rate", "RATE", "--rate", ONE_VALUE, sampling_set_rate},
    {"labels", NULL, "LABELS", "--label", ONE_VALUE, add_labels},
    {"output", "dir", "OUTPUT", "-o", ONE_VALUE, set_directory},
    {"output", "run", "RUN", "--name", ONE_VALUE, set_run},
    {"output", "checkpoint", "CHECKPOINT", NULL, ONE_VALUE, set_checkpoint},
    {"output", "layout", "LAYOUT", "--layout", ONE_VALUE, set_layout},
    {"output", "threads", "THREADS", "--threads", ONE_VALUE, set_threads},
    {"output", "interval", "INTERVAL", "--interval", ONE_VALUE, set_interval},
    {"output", "arguments", "ARGUMENTS", "--arguments", ONE_VALUE, set_arguments},
    {"output", "recorder", "RECORDER", NULL, ONE_VALUE, set_recorder},
    {0},
};
