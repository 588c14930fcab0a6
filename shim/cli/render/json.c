#include "cli/render/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/profile/percentiles.h"
#include "cli/render/formats.h"
#include "cli/render/hot_section.h"
#include "cli/render/mpi_section.h"
#include "cli/render/scaling.h"
#include "cli/render/series.h"
#include "results/format.h"

enum { JSON_FORMAT_VERSION = 1 };

static amount unless_negative(long number)
{
    return number < 0 ? NAN : (amount)number;
}

static void add_measures(struct json *json, const struct view *view)
{
    static const char *const kinds[] = {"built-in", "event", "metric"};
    json_open(json, "measures", '[');
    for (size_t i = 0; i < view->measure_count; i++) {
        const struct measure *measure = &view->profile->measures[view->measures[i]];
        json_open(json, NULL, '{');
        json_string(json, "name", measure->name);
        json_string(json, "kind", kinds[measure->kind]);
        json_optional(json, "unit", measure->nanoseconds ? "ns" : NULL);
        json_optional(json, "source", measure->source);
        json_optional(json, "encoding", measure->encoding);
        json_optional(json, "reason", measure->reason);
        json_optional(json, "caveat", measure->caveat);
        json_optional(json, "formula", measure->formula_text);
        if (measure->per_mille)
            json_number(json, "percentile", measure->per_mille / 10.0);
        json_flag(json, "ratio", measure->is_ratio);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_labels(struct json *json, const struct merged_process *process)
{
    json_open(json, "labels", '{');
    for (size_t i = 0; i < process->label_count; i++)
        json_string(json, process->labels[i].column + strlen(RESULT_LABEL_PREFIX),
                    process->labels[i].value);
    json_close(json, '}');
}

static void add_key(void *json, const char *key, const char *value)
{
    json_string(json, key, value);
}

static void add_origin(struct json *json, const struct merged_process *first, size_t count)
{
    json_open(json, NULL, '{');
    json_string(json, "run", first->run);
    json_string(json, "program", first->program);
    json_number(json, "processes", count);
    add_labels(json, first);
    struct arena scratch = {0};
    struct result_info info;
    result_info_read(&scratch, first->result->has_ini ? first->result->files.ini : "", &info);
    size_t index = first->status ? (size_t)(first->status - first->result->processes) : SIZE_MAX;
    const struct process_info process =
        index < info.process_count ? info.processes[index] : process_info_empty();
    for (const char *const *section = STRINGS("result", "process", "job"); *section; section++) {
        json_open(json, *section, '{');
        result_info_visit(&info, &process, *section, add_key, json);
        json_close(json, '}');
    }
    json_close(json, '}');
    arena_release(&scratch);
}

static int compare_origins(const void *left_item, const void *right_item)
{
    const struct merged_process *left = *(const struct merged_process *const *)left_item;
    const struct merged_process *right = *(const struct merged_process *const *)right_item;
    int order = strverscmp(left->run, right->run);
    if (order == 0)
        order = strcmp(left->program, right->program);
    return order ? order : (left > right) - (left < right);
}

/* For each program of each run, the .ini of its first process. */
static void add_provenance(struct json *json, const struct profile *profile)
{
    struct arena scratch = {0};
    size_t count = profile->process_count;
    const struct merged_process **sorted =
        arena_alloc(&scratch, count * sizeof(const struct merged_process *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &profile->processes[i];
    qsort(sorted, count, sizeof(const struct merged_process *), compare_origins);
    json_open(json, "provenance", '[');
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && text_equal(sorted[end]->run, sorted[first]->run) &&
               text_equal(sorted[end]->program, sorted[first]->program))
            end++;
        add_origin(json, sorted[first], end - first);
    }
    json_close(json, ']');
    arena_release(&scratch);
}

static void add_findings(struct json *json, const struct view *view)
{
    static const char *const severities[] = {"remark", "warning", "error"};
    json_open(json, "findings", '[');
    for (size_t i = 0; i < view->findings.count; i++) {
        json_open(json, NULL, '{');
        json_string(json, "severity", severities[view->findings.items[i].severity]);
        json_string(json, "text", view->findings.items[i].text);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "note_meanings", '{');
    for (enum note note = 0; note < NOTE_COUNT; note++)
        json_string(json, note_word(note), note_meanings[note]);
    json_close(json, '}');
}

void json_describe_value(struct json *json, const struct profile *profile,
                         const struct call_tree *tree, const struct node *node, size_t measure,
                         value_reader *read)
{
    struct value total = read(profile, node, (struct column_ref){.measure = measure});
    json_number(json, "total", total.number);
    if (measure_has_self(profile->measures, measure))
        json_number(json, "self", read(profile, node, (struct column_ref){measure, true}).number);
    if (profile->measures[measure].hardware)
        json_number(json, "coverage", node_coverage(profile, node, measure));
    if (measure == MEASURE_ELAPSED && node_upper_elapsed(profile, node) > total.number)
        json_number(json, "upper", node_upper_elapsed(profile, node));
    json_flag(json, "scaled", total.scaled);
    json_flag(json, "partial", total.partial);
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        struct range range = node_range(profile, node, level, measure);
        if (range.count < 2)
            continue;
        json_open(json, level_names[level], '{');
        json_number(json, "count", range.count);
        json_number(json, "min", range.min);
        json_number(json, "mean", range.mean);
        json_number(json, "max", range.max);
        json_string(json, "max_at", member_name(profile, tree, level, range.max_at));
        json_close(json, '}');
    }
}

static void add_histogram(struct json *json, const struct distribution *distribution)
{
    json_open(json, RESULT_HISTOGRAM, '[');
    for (size_t i = 0; i < distribution->count; i++) {
        json_open(json, NULL, '[');
        json_number(json, NULL, round(distribution->bins[i].ns));
        json_number(json, NULL, distribution->bins[i].calls);
        json_close(json, ']');
    }
    json_close(json, ']');
}

void json_describe_region(struct json *json, const struct profile *profile, const struct node *node)
{
    json_string(json, "region", node->region);
    json_number(json, "depth", node->depth);
    json_number(json, "threads", node_counts(profile, node).threads);
    for (int column = FIRST_CALL_COLUMN; column <= LAST_CALL_COLUMN; column++)
        json_number(json, result_columns[column].name, node_call_column(profile, node, column));
    if (node_distribution(node))
        add_histogram(json, node_distribution(node));
    json_open(json, "notes", '[');
    for (enum note note = 0; note < NOTE_COUNT; note++) {
        if (node->notes & NOTE_BIT(note))
            json_string(json, NULL, note_word(note));
    }
    json_close(json, ']');
}

static void add_region(struct json *json, const struct view *view, const struct series_json *series,
                       const struct call_tree *tree, const struct node *node)
{
    const struct profile *profile = view->profile;
    json_open(json, NULL, '{');
    json_optional(json, "path", profile->options.flat ? NULL : node->path);
    json_describe_region(json, profile, node);
    json_open(json, "values", '{');
    for (size_t i = 0; i < view->measure_count; i++) {
        json_open(json, profile->measures[view->measures[i]].name, '{');
        json_describe_value(json, profile, tree, node, view->measures[i], node_value);
        json_close(json, '}');
    }
    json_close(json, '}');
    series_json_add(series, json, tree, node);
    json_close(json, '}');
}

void json_describe_tree(struct json *json, const struct view *view, const struct call_tree *tree)
{
    const struct merged_process *process = &tree->process;
    enum grouping by = view->profile->options.by;
    bool one_process = by == BY_THREAD || by == BY_PROCESS;
    json_string(json, "title", view_tree_title(view->profile, tree));
    json_string(json, "program", process->program);
    if (one_process || by == BY_RUN) {
        json_string(json, "run", process->run);
        add_labels(json, process);
    }
    if (one_process || by == BY_RANK)
        json_number(json, "rank", unless_negative(process->rank));
    if (one_process || by == BY_HOST)
        json_string(json, "host", process->host);
    if (one_process)
        json_number(json, "pid", unless_negative(process->pid));
    if (by == BY_THREAD) {
        json_number(json, "thread_index", unless_negative(tree->thread_index));
        json_number(json, "tid", unless_negative(tree->tid));
        json_string(json, "thread", tree->thread);
    }
    const struct node_counts counts = node_counts(view->profile, tree->root);
    json_number(json, "idle_threads", counts.idle_threads);
    json_number(json, "idle_ns", counts.idle_ns);
}

static void add_tree(struct json *json, const struct view *view, const struct series_json *series,
                     const struct view_tree *shown)
{
    json_open(json, NULL, '{');
    json_describe_tree(json, view, shown->tree);
    json_open(json, "regions", '[');
    for (size_t i = 0; i < shown->count; i++)
        add_region(json, view, series, shown->tree, shown->nodes[i]);
    json_close(json, ']');
    hot_section_add_tree_json(json, view, shown, SIZE_MAX);
    json_close(json, '}');
}

void json_describe_report(struct json *json, const struct view *view)
{
    const struct profile *profile = view->profile;
    json_number(json, "format", JSON_FORMAT_VERSION);
    json_string(json, "version", REGIONSTAT_VERSION);
    json_string(json, "title", view_title(profile));
    json_number(json, "repeats", profile->repeats);
    json_string(json, "over", level_names[profile->options.over]);
    json_flag(json, "flat", profile->options.flat);
    if (profile->options.is_cut) {
        json_number(json, "from_ns", profile->shown.start);
        json_number(json, "to_ns", profile->shown.end);
    }
    add_provenance(json, profile);
    add_measures(json, view);
    mpi_section_add_json(json, view);
    hot_section_add_json(json, view);
    add_findings(json, view);
    if (view->scaling)
        scaling_add_json(json, view->scaling);
}

void print_json(const struct view *view, struct text *out)
{
    struct json json = {.out = out};
    const struct series_json series = series_json_begin(view, SIZE_MAX);
    json_open(&json, NULL, '{');
    json_describe_report(&json, view);
    json_open(&json, "groups", '[');
    for (size_t i = 0; i < view->tree_count; i++)
        add_tree(&json, view, &series, &view->trees[i]);
    json_close(&json, ']');
    json_close(&json, '}');
    text_add_char(out, '\n');
}
