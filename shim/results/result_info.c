#include "results/result_info.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/ini_file.h"
#include "base/spelling.h"
#include "results/format.h"
#include "results/timestamp.h"

enum { LARGEST_INI = 1 << 30, LONGEST_NUMBER = 64, SHORTEST_SECTION = sizeof("[event.0]") };
/* A host's processes that have an index and, as they still run, no section. */
enum { MOST_RUNNING = 1 << 18 };

/* The struct that a key belongs to. Those from PROCESS on have numbered sections. */
enum owner { RESULT, PROCESS, LABEL, EVENT, METRIC, OMISSION, OWNER_COUNT };
enum value_type { TEXT, NUMBER, SHARE, TIME, FLAG };

static const char numbered_sections[OWNER_COUNT][sizeof("omitted")] = {
    [PROCESS] = "process", [LABEL] = "label",      [EVENT] = "event",
    [METRIC] = "metric",   [OMISSION] = "omitted",
};

/* Arrays and not pointers, which every process would have to relocate. */
struct ini_key {
    char section[sizeof("sampling")]; /* where it stands outside a numbered section, or "" */
    char name[sizeof("common_difference_path")];
    uint8_t owner;
    uint8_t type;
    uint16_t offset;
};

/* clang-format off */
#define OF_RESULT(member, type) RESULT, type, offsetof(struct result_info, member)
#define OF_PROCESS(member, type) PROCESS, type, offsetof(struct process_info, member)

static const struct ini_key ini_keys[] = {
    {"result", "format", OF_RESULT(format, NUMBER)},
    {"result", "version", OF_RESULT(version, TEXT)},
    {"result", "layout", OF_RESULT(layout, TEXT)},
    {"result", "percentiles", OF_RESULT(has_percentiles, FLAG)},
    {"result", "state", OF_PROCESS(state, TEXT)},
    {"result", "ended", OF_PROCESS(ended, TEXT)},
    {"result", "rows", OF_PROCESS(rows, NUMBER)},
    {"result", "side_files", OF_PROCESS(side_files, TEXT)},
    {"result", "side_error", OF_PROCESS(side_error, TEXT)},
    {"result", "interval_ns", OF_PROCESS(interval_ns, NUMBER)},
    {"result", "series_start", OF_PROCESS(series_start_ns, TIME)},
    {"result", "series_rows", OF_PROCESS(series_rows, NUMBER)},
    {"result", "run", OF_RESULT(run, TEXT)},
    {"result", "parent_run", OF_RESULT(parent_run, TEXT)},
    {"result", "invocation", OF_PROCESS(invocation, TEXT)},
    {"result", "repeat_of", OF_RESULT(repeat_of, TEXT)},
    {"result", "repeat", OF_RESULT(repeat, TEXT)},
    {"result", "pass", OF_RESULT(pass, NUMBER)},
    {"result", "meant_for", OF_RESULT(meant_for, TEXT)},
    {"result", "start", OF_PROCESS(start_ns, TIME)},
    {"result", "end", OF_PROCESS(end_ns, TIME)},
    {"process", "program", OF_PROCESS(program, TEXT)},
    {"process", "command", OF_PROCESS(command, TEXT)},
    {"process", "host", OF_RESULT(host, TEXT)},
    {"process", "pid", OF_PROCESS(pid, NUMBER)},
    {"process", "parent_pid", OF_PROCESS(parent_pid, NUMBER)},
    {"process", "cpu", OF_RESULT(cpu, TEXT)},
    {"process", "affinity", OF_PROCESS(affinity, TEXT)},
    {"process", "kernel", OF_RESULT(kernel, TEXT)},
    {"process", "run_cpus", OF_PROCESS(run_cpus, SHARE)},
    {"process", "other_cpus", OF_PROCESS(other_cpus, SHARE)},
    {"job", "id", OF_RESULT(job_id, TEXT)},
    {"job", "rank", OF_PROCESS(rank, NUMBER)},
    {"job", "ranks", OF_RESULT(ranks, NUMBER)},
    {"exact", "passes", OF_RESULT(exact.passes, NUMBER)},
    {"exact", "unmatched_rows", OF_RESULT(exact.unmatched_rows, NUMBER)},
    {"exact", "calls_difference", OF_RESULT(exact.calls_difference, SHARE)},
    {"exact", "calls_difference_path", OF_RESULT(exact.calls_difference_path, TEXT)},
    {"exact", "common_event", OF_RESULT(exact.common_event, TEXT)},
    {"exact", "common_difference", OF_RESULT(exact.common_difference, SHARE)},
    {"exact", "common_difference_path", OF_RESULT(exact.common_difference_path, TEXT)},
    {"sampling", "event", OF_RESULT(sampling.event, TEXT)},
    {"sampling", "rate", OF_RESULT(sampling.rate, NUMBER)},
    {"sampling", "modes", OF_RESULT(sampling.modes, TEXT)},
    {"sampling", "reason", OF_RESULT(sampling.reason, TEXT)},
    {"", "name", LABEL, TEXT, offsetof(struct label_info, name)},
    {"", "value", LABEL, TEXT, offsetof(struct label_info, value)},
    {"", "name", EVENT, TEXT, offsetof(struct event_info, name)},
    {"", "source", EVENT, TEXT, offsetof(struct event_info, source)},
    {"", "encoding", EVENT, TEXT, offsetof(struct event_info, encoding)},
    {"", "unit", EVENT, TEXT, offsetof(struct event_info, unit)},
    {"", "reason", EVENT, TEXT, offsetof(struct event_info, reason)},
    {"", "caveat", EVENT, TEXT, offsetof(struct event_info, caveat)},
    {"", "name", METRIC, TEXT, offsetof(struct metric_info, name)},
    {"", "formula", METRIC, TEXT, offsetof(struct metric_info, formula)},
    {"", "ratio", METRIC, FLAG, offsetof(struct metric_info, is_ratio)},
    {"", "name", OMISSION, TEXT, offsetof(struct omission_info, name)},
    {"", "reason", OMISSION, TEXT, offsetof(struct omission_info, reason)},
};
/* clang-format on */

#define EACH_KEY \
    for (const struct ini_key *key = ini_keys; key < ini_keys + COUNT_OF(ini_keys); key++)
#define VALUE(type, owner, key) (*(type *)((char *)(owner) + (key)->offset))

struct result_info result_info_empty(void)
{
    return (struct result_info){
        .format = -1,
        .pass = -1,
        .ranks = -1,
        .sampling.rate = -1,
        .exact = {
            .passes = -1, .unmatched_rows = -1, .calls_difference = -1, .common_difference = -1}};
}

struct process_info process_info_empty(void)
{
    return (struct process_info){.rows = -1,
                                 .interval_ns = -1,
                                 .series_rows = -1,
                                 .pid = -1,
                                 .parent_pid = -1,
                                 .rank = -1,
                                 .run_cpus = -1,
                                 .other_cpus = -1};
}

static bool is_present(const struct ini_key *key, const void *owner)
{
    switch (key->type) {
    case TEXT:
        return VALUE(const char *, owner, key) != NULL;
    case NUMBER:
        return VALUE(int64_t, owner, key) >= 0;
    case SHARE:
        return VALUE(double, owner, key) >= 0;
    case TIME:
        return VALUE(int64_t, owner, key) > 0;
    default:
        return VALUE(bool, owner, key);
    }
}

/* A reader would trim blanks at either end, and make a no-break space a plain one. */
static void write_text(struct text *out, const char *text)
{
    bool has_frail_blanks = *text == ' ' || word_ends_with(text, " ") || strstr(text, "\xc2\xa0");
    text_add_printable(out, text, has_frail_blanks ? "\\;#\"'% \xc2" : "\\;#\"'%");
}

static void write_value(struct text *out, const struct ini_key *key, const void *owner)
{
    if (key->type == TEXT)
        write_text(out, VALUE(const char *, owner, key));
    else if (key->type == NUMBER)
        text_add_unsigned(out, (uint64_t)VALUE(int64_t, owner, key));
    else if (key->type == SHARE)
        text_add_decimal(out, VALUE(double, owner, key));
    else if (key->type == TIME)
        timestamp_add(out, VALUE(int64_t, owner, key));
    else
        text_add(out, "yes");
}

static void write_key(struct text *out, const struct ini_key *key, const void *owner)
{
    TEXT_ADD(out, key->name, " = ");
    write_value(out, key, owner);
    text_add_char(out, '\n');
}

static void write_numbered(struct text *out, enum owner kind, size_t index, const void *owner)
{
    TEXT_ADD(out, "\n[", numbered_sections[kind], ".");
    text_add_unsigned(out, index);
    text_add(out, "]\n");
    EACH_KEY {
        if (key->owner == kind && is_present(key, owner))
            write_key(out, key, owner);
    }
}

void result_info_write(struct text *out, const struct result_info *info)
{
    const void *owners[OWNER_COUNT] = {
        [RESULT] = info, [PROCESS] = info->layout ? NULL : info->processes};
    const char *section = "";
    EACH_KEY {
        if (!owners[key->owner] || !is_present(key, owners[key->owner]))
            continue;
        if (strcmp(key->section, section) != 0)
            TEXT_ADD(out, *section ? "\n[" : "[", key->section, "]\n");
        section = key->section;
        write_key(out, key, owners[key->owner]);
    }
    for (size_t i = 0; i < info->label_count; i++)
        write_numbered(out, LABEL, i, &info->labels[i]);
    for (size_t i = 0; i < info->event_count; i++)
        write_numbered(out, EVENT, i, &info->events[i]);
    for (size_t i = 0; i < info->metric_count; i++)
        write_numbered(out, METRIC, i, &info->metrics[i]);
    for (size_t i = 0; i < info->omission_count; i++)
        write_numbered(out, OMISSION, i, &info->omissions[i]);
}

void result_info_write_process(struct text *out, size_t index, const struct process_info *process)
{
    write_numbered(out, PROCESS, index, process);
}

void result_info_write_omission(struct text *out, size_t index,
                                const struct omission_info *omission)
{
    write_numbered(out, OMISSION, index, omission);
}

void result_info_visit(const struct result_info *info, const struct process_info *process,
                       const char *section, result_key_visitor *visit, void *context)
{
    EACH_KEY {
        const void *owner = key->owner == RESULT ? (const void *)info : process;
        if (strcmp(key->section, section) != 0 || !is_present(key, owner))
            continue;
        char buffer[LONGEST_NUMBER];
        struct text number = TEXT_IN(buffer);
        if (key->type != TEXT)
            write_value(&number, key, owner);
        visit(context, key->name,
              key->type == TEXT ? VALUE(const char *, owner, key) : text_string(&number));
    }
}

struct info_parser {
    struct arena *arena;
    struct result_info *info;
    size_t index_limit; /* which bounds memory by the text's length */
    enum owner kind;    /* RESULT outside a numbered section */
    void *owner;        /* of a numbered section; NULL if that is to be skipped */
};

static int64_t whole_number(const char *text)
{
    size_t digits = strspn(text, DIGITS);
    return digits > 0 && digits <= 18 && !text[digits] ? strtoll(text, NULL, 10) : -1;
}

const char *result_info_unescape(struct arena *arena, const char *value)
{
    if (!strchr(value, '\\'))
        return value;
    char *plain = arena_alloc(arena, strlen(value) + 1);
    for (char *out = plain; *value; out++) {
        if (word_after(value, "\\x") && strspn(value + 2, DIGITS "abcdefABCDEF") >= 2) {
            *out = (char)strtol((const char[]){value[2], value[3], '\0'}, NULL, 16);
            value += 4;
        } else {
            *out = *value++;
        }
    }
    return plain;
}

static void parse_value(struct arena *arena, const struct ini_key *key, void *owner,
                        const char *value)
{
    if (key->type == TEXT)
        VALUE(const char *, owner, key) = result_info_unescape(arena, value);
    else if (key->type == NUMBER)
        VALUE(int64_t, owner, key) = whole_number(value);
    else if (key->type == SHARE)
        VALUE(double, owner, key) = strtod_l(value, NULL, newlocale(LC_ALL_MASK, "C", NULL));
    else if (key->type == TIME)
        VALUE(int64_t, owner, key) = timestamp_parse(value);
    else
        VALUE(bool, owner, key) = same_word(value, "yes");
}

static void *numbered_owner(struct info_parser *parser, size_t index)
{
    struct arena *arena = parser->arena;
    struct result_info *info = parser->info;
    switch (parser->kind) {
    case PROCESS:
        while (info->process_count <= index)
            *ARENA_PUSH(arena, info->processes, info->process_count) = process_info_empty();
        return &info->processes[index];
    case LABEL:
        return ARENA_PUSH(arena, info->labels, info->label_count);
    case EVENT:
        return ARENA_PUSH(arena, info->events, info->event_count);
    case METRIC:
        return ARENA_PUSH(arena, info->metrics, info->metric_count);
    default:
        return ARENA_PUSH(arena, info->omissions, info->omission_count);
    }
}

static void begin_section(struct info_parser *parser, const char *section)
{
    parser->kind = RESULT;
    for (enum owner kind = PROCESS; kind < OWNER_COUNT; kind++) {
        const char *rest = word_after(section, numbered_sections[kind]);
        if (!rest || *rest != '.')
            continue;
        uint64_t index = (uint64_t)whole_number(rest + 1);
        parser->kind = kind;
        parser->owner = index < parser->index_limit ? numbered_owner(parser, index) : NULL;
    }
}

static void parse_line(void *context, const struct ini_line *line)
{
    struct info_parser *parser = context;
    if (line->kind == INI_SECTION)
        begin_section(parser, line->section);
    if (line->kind != INI_KEY || !*line->value)
        return;
    EACH_KEY {
        if (lower_case(*line->key) != *key->name || !same_word(line->key, key->name))
            continue;
        struct result_info *info = parser->info;
        if (parser->kind != RESULT && key->owner == parser->kind && parser->owner)
            parse_value(parser->arena, key, parser->owner, line->value);
        else if (parser->kind == RESULT && *key->section && same_word(line->section, key->section))
            parse_value(parser->arena, key, key->owner == RESULT ? (void *)info : info->processes,
                        line->value);
    }
}

static void start_empty(struct arena *arena, struct result_info *info)
{
    *info = result_info_empty();
    *ARENA_PUSH(arena, info->processes, info->process_count) = process_info_empty();
}

bool result_info_parse(struct arena *arena, const char *text, size_t length,
                       struct result_info *info)
{
    start_empty(arena, info);
    struct info_parser parser = {
        .arena = arena, .info = info, .index_limit = length / SHORTEST_SECTION + MOST_RUNNING};
    ini_file_parse(arena, text, length, parse_line, &parser);
    if (info->format < 1)
        start_empty(arena, info);
    return info->format >= 1;
}

bool result_info_read(struct arena *arena, const char *path, struct result_info *info)
{
    char *text;
    ssize_t length = file_read_all(arena, path, LARGEST_INI, &text);
    return result_info_parse(arena, length > 0 ? text : "", length > 0 ? (size_t)length : 0, info);
}
