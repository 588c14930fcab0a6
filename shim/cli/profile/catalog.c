#include "cli/profile/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "results/format.h"

size_t catalog_find_measure(const struct profile *profile, const char *name)
{
    return name_index_find(&profile->measure_names, name);
}

size_t catalog_add_measure(struct profile *profile, const char *name, enum measure_kind kind)
{
    size_t index = catalog_find_measure(profile, name);
    if (index != NO_MEASURE)
        return index;
    name = arena_strdup(profile->arena, name);
    name_index_add(&profile->measure_names, profile->arena, name, profile->measure_count);
    *ARENA_PUSH(profile->arena, profile->measures, profile->measure_count) = (struct measure){
        .name = name,
        .kind = kind,
        .nanoseconds = strcasecmp(name, "time_ns") == 0 || strcasecmp(name, "task-clock") == 0 ||
                       strcasecmp(name, "cpu-clock") == 0,
    };
    return profile->measure_count - 1;
}

/* Keeps the first text that it is given, and returns whether a later one differs. */
static bool remember(struct arena *arena, const char **kept, const char *text)
{
    if (text && !*kept)
        *kept = arena_strdup(arena, text);
    return text && strcmp(*kept, text) != 0;
}

static void learn_measure(struct profile *profile, const struct info *keys, enum measure_kind kind)
{
    struct arena *arena = profile->arena;
    const char *section = keys->entries[0].section;
    const char *name = info_text(keys, section, "name");
    if (!name)
        return;
    size_t index = catalog_add_measure(profile, name, kind);
    struct measure *measure = &profile->measures[index];
    const char *source = info_text(keys, section, "source");
    measure->conflicting |= remember(arena, &measure->source, source);
    measure->conflicting |=
        remember(arena, &measure->encoding, info_text(keys, section, "encoding"));
    measure->conflicting |=
        remember(arena, &measure->formula_text, info_text(keys, section, "formula"));
    remember(arena, &measure->reason, info_text(keys, section, "reason"));
    remember(arena, &measure->caveat, info_text(keys, section, "caveat"));
    measure->hardware |= text_equal(source, "hardware");
    measure->nanoseconds |= text_equal(source, "clock");
    measure->is_ratio |= text_equal(info_text(keys, section, "ratio"), "yes");
}

static void learn_omission(struct arena *arena, struct result *result, const struct info *keys)
{
    enum { NAMED_AT_MOST = 5 };
    const char *section = keys->entries[0].section;
    const char *name = info_text(keys, section, "name");
    const char *reason = info_text(keys, section, "reason");
    long number = strtol(strchr(section, '.') + 1, NULL, 10);
    const char *before = result->omitted ? result->omitted : "";
    if (name && reason && number < NAMED_AT_MOST)
        result->omitted =
            arena_printf(arena, "%s%s%s (%s)", before, *before ? ", " : "", name, reason);
    else if (number == NAMED_AT_MOST)
        result->omitted = arena_printf(arena, "%s, and more that the .ini lists", before);
}

static void learn_sections(struct profile *profile, struct result *result, const struct info *info)
{
    struct arena *arena = profile->arena;
    for (size_t first = 0, end = 0; first < info->count; first = end) {
        const char *section = info->entries[first].section;
        while (end < info->count && text_equal(info->entries[end].section, section))
            end++;
        const struct info keys = {info->entries + first, end - first};
        if (strncasecmp(section, "event.", strlen("event.")) == 0)
            learn_measure(profile, &keys, KIND_EVENT);
        else if (strncasecmp(section, "metric.", strlen("metric.")) == 0)
            learn_measure(profile, &keys, KIND_METRIC);
        else if (strncasecmp(section, "omitted.", strlen("omitted.")) == 0)
            learn_omission(arena, result, &keys);
        for (size_t i = 0; strcasecmp(section, "exact") == 0 && i < keys.count; i++)
            *ARENA_PUSH(arena, result->exact.entries, result->exact.count) =
                (struct info_entry){"exact", arena_strdup(arena, keys.entries[i].key),
                                    arena_strdup(arena, keys.entries[i].value)};
    }
}

void catalog_add_result(struct profile *profile, struct arena *scratch,
                        const struct result_files *files)
{
    struct arena *arena = profile->arena;
    struct info info = {0};
    if (files->ini && !info_read(scratch, files->ini, &info) && !files->csv && !files->named)
        return;
    const char *invocation = info_text(&info, "result", "invocation");
    if (profile->options.invocation && !text_equal(invocation, profile->options.invocation))
        return;
    const char *state = info_text(&info, "result", "state");
    struct result *result = ARENA_PUSH(arena, profile->results, profile->result_count);
    *result = (struct result){
        .files = *files,
        .run = info_copy(arena, &info, "result", "run"),
        .repeat_of = info_copy(arena, &info, "result", "repeat_of"),
        .invocation = info_copy(arena, &info, "result", "invocation"),
        .program = info_copy(arena, &info, "process", "program"),
        .host = info_copy(arena, &info, "process", "host"),
        .ended = info_copy(arena, &info, "result", "ended"),
        .pid = info_number(&info, "process", "pid"),
        .rank = info_number(&info, "job", "rank"),
        .ranks = info_number(&info, "job", "ranks"),
        .rows = info_number(&info, "result", "rows"),
        .start = info_time(&info, "result", "start"),
        .end = info_time(&info, "result", "end"),
        .state = text_equal(state, RESULT_STATE_FINAL)        ? STATE_FINAL
                 : text_equal(state, RESULT_STATE_CHECKPOINT) ? STATE_CHECKPOINT
                 : text_equal(state, RESULT_STATE_STARTED)    ? STATE_STARTED
                                                              : STATE_UNKNOWN,
    };
    result->trial = files->first_run ? files->first_run : result->run;
    long format = info_number(&info, "result", "format");
    if (format > RESULT_FORMAT_VERSION)
        result->refusal =
            arena_printf(arena, "it is in format %ld, which needs a newer regionstat", format);
    else if (!files->csv && info.count == 0)
        result->refusal = "it is not a regionstat result";
    else if (!files->csv && result->state != STATE_STARTED && result->rows != 0)
        result->refusal = "its CSV is missing";
    else
        learn_sections(profile, result, &info);
}

static int compare_texts(const char *left, const char *right)
{
    return strverscmp(left ? left : "", right ? right : "");
}

static int compare_results(const void *left_item, const void *right_item)
{
    const struct result *left = left_item;
    const struct result *right = right_item;
    int order = compare_texts(left->trial, right->trial);
    if (order == 0)
        order = compare_texts(left->run, right->run);
    if (order == 0)
        order = (left->rank > right->rank) - (left->rank < right->rank);
    return order ? order : compare_texts(left->files.identity, right->files.identity);
}

static int compare_identities(const void *left_item, const void *right_item)
{
    const struct result_files *left = &((const struct result *)left_item)->files;
    const struct result_files *right = &((const struct result *)right_item)->files;
    int order = strcmp(left->identity, right->identity);
    return order ? order : !left->first_run - !right->first_run;
}

void catalog_sort_results(struct profile *profile)
{
    if (profile->result_count == 0)
        return;
    struct result *results = profile->results;
    qsort(results, profile->result_count, sizeof(*results), compare_identities);
    size_t kept = 1;
    for (size_t i = 1; i < profile->result_count; i++) {
        if (strcmp(results[i].files.identity, results[kept - 1].files.identity) != 0)
            results[kept++] = results[i];
    }
    profile->result_count = kept;
    qsort(results, kept, sizeof(*results), compare_results);
}

struct name_search {
    const struct profile *profile;
    struct measure *metric;
};

static size_t find_input(void *context, const char *text, size_t *variable, const char **error)
{
    (void)error;
    const struct name_search *search = context;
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

void catalog_parse_formulas(struct profile *profile)
{
    for (size_t i = 0; i < profile->measure_count; i++) {
        struct measure *metric = &profile->measures[i];
        const char *error = NULL;
        if (metric->kind == KIND_METRIC && metric->formula_text && !metric->conflicting)
            metric->formula = formula_parse(profile->arena, metric->formula_text, find_input,
                                            &(struct name_search){profile, metric}, &error);
    }
}
