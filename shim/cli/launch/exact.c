#include "cli/launch/exact.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/say.h"
#include "cli/launch/agreement.h"
#include "cli/read/file_set.h"
#include "counters/pass.h"
#include "events/added_values.h"
#include "results/description.h"
#include "results/format.h"
#include "results/host_entry.h"

/* One process in one pass. */
struct pass_result {
    size_t pass;
    const char *csv;
    struct result_info info;
    const char *program;
    long rank;
    int64_t start;
    size_t order; /* of start, among those of its pass, program and rank */
};

struct pass_results {
    struct pass_result *items;
    size_t count;
};

static void add_pass(struct arena *arena, struct pass_results *results, const char *directory,
                     size_t pass)
{
    struct file_set selection = {0};
    /* A pass that left nothing is one that lacks every row. */
    (void)file_set_add(arena, &selection, directory, false);
    for (size_t i = 0; i < selection.count; i++) {
        struct pass_result result = {.pass = pass, .csv = selection.files[i].csv};
        if (!selection.files[i].ini ||
            !result_info_read(arena, selection.files[i].ini, &result.info))
            continue;
        if (!result.info.processes->program || !result.info.host)
            continue;
        result.program = result.info.processes->program;
        result.rank = result.info.processes->rank;
        result.start = result.info.processes->start_ns;
        *ARENA_PUSH(arena, results->items, results->count) = result;
    }
}

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

static int compare_roles(const struct pass_result *left, const struct pass_result *right)
{
    int order = strcmp(left->program, right->program);
    return order ? order : COMPARE(left->rank, right->rank);
}

/* Before `order` is set, this sorts each pass by start; afterwards, it brings matches together. */
static int compare_results(const void *left_item, const void *right_item)
{
    const struct pass_result *left = left_item;
    const struct pass_result *right = right_item;
    int order = compare_roles(left, right);
    if (order == 0)
        order = COMPARE(left->order, right->order);
    if (order == 0)
        order = COMPARE(left->pass, right->pass);
    return order ? order : COMPARE(left->start, right->start);
}

static void match_results(struct pass_results *results)
{
    struct pass_result *items = results->items;
    qsort(items, results->count, sizeof(*items), compare_results);
    for (size_t i = 1; i < results->count; i++) {
        if (compare_roles(&items[i - 1], &items[i]) == 0 && items[i - 1].pass == items[i].pass)
            items[i].order = items[i - 1].order + 1;
    }
    qsort(items, results->count, sizeof(*items), compare_results);
}

static bool ran_to_its_end(const struct process_info *process)
{
    const char *ended = process->ended;
    return ended && strncmp(ended, "signal", strlen("signal")) != 0 &&
           strcmp(ended, RESULT_ENDED_UNKNOWN) != 0;
}

struct merging {
    struct result_source source;
    struct result_info info;
    struct process_info process;
    struct joined joined;
    const struct schedule *schedule;
    const struct run *run;
    struct result_place place;
    struct arena *arena;
    /* A host's result has one [exact] for all its processes, so those are first only surveyed. */
    bool is_survey;
    struct exact_info surveyed;
    struct host_file *host_files;
    struct draft drafts[HOST_PARTS];
};

static void write_rows(struct result_source *source, size_t process_index, struct text *out)
{
    struct merging *merging = CONTAINER_OF(source, struct merging, source);
    struct csv_writer writer = csv_begin(merging->joined.arena, out, source->info, process_index);
    joined_write_rows(&merging->joined, merging->schedule, &writer);
    source->info->processes->rows = writer.row_count;
}

static bool write_result(struct merging *merging)
{
    const struct result_writing writing = {.place = &merging->place, .draft = merging->drafts};
    struct host_entry entry = {0};
    if (merging->schedule->plan->host_layout &&
        host_entry_append(&merging->host_files, &writing, &entry, &merging->source) == 0) {
        host_entry_forget(&entry);
        return true;
    }
    struct result_file file = {0};
    int error = result_file_write(&file, &writing, &merging->source);
    int error_elsewhere =
        error ? result_file_write_elsewhere(&file, &writing, &merging->source) : 0;
    if (error)
        result_file_say_failure(&merging->place, error, error_elsewhere);
    return !error_elsewhere;
}

/* The first pass describes the process. If any pass was cut off, the result says so. */
static bool merge_process(struct merging *merging, const struct pass_result results[], size_t count)
{
    struct joined *joined = &merging->joined;
    struct result_info *info = &merging->info;
    struct process_info *process = &merging->process;
    *info = results[0].info;
    *process = *info->processes;
    info->processes = process;
    merging->source = (struct result_source){.info = info};
    for (const struct pass_result *result = results; result < results + count; result++) {
        const struct process_info *part = result->info.processes;
        const char *error =
            result->csv ? joined_add_pass(joined, result->pass, result->csv, part->rows) : NULL;
        if (error) {
            SAY("cannot merge ", result->csv, ": ", error);
            return false;
        }
        if (result->csv && (!merging->source.write_rows || ran_to_its_end(process))) {
            bool keeps_ending = merging->source.write_rows && ran_to_its_end(part);
            process->state = keeps_ending ? process->state : part->state;
            process->ended = keeps_ending ? process->ended : part->ended;
            merging->source.write_rows = write_rows;
        }
    }
    if (merging->source.write_rows)
        info->exact = agreement_find(joined);
    if (merging->is_survey && merging->source.write_rows)
        agreement_add(merging->arena, &merging->surveyed, &info->exact);
    if (merging->is_survey)
        return true;
    if (merging->schedule->plan->host_layout)
        info->exact = merging->surveyed;
    info->format = RESULT_FORMAT_VERSION;
    description_set_run(info, merging->run);
    description_set_columns(joined->arena, info, merging->schedule);
    return write_result(merging);
}

static bool merge_all(struct merging *merging, const struct pass_results *results,
                      const struct joined *empty)
{
    const struct pass_result *items = results->items;
    bool is_whole = true;
    for (size_t first = 0, end = 0; first < results->count; first = end) {
        while (end < results->count && items[end].order == items[first].order &&
               compare_roles(&items[end], &items[first]) == 0)
            end++;
        struct arena scratch = {0};
        merging->joined = *empty;
        merging->joined.arena = &scratch;
        is_whole &= merge_process(merging, &items[first], end - first);
        arena_release(&scratch);
    }
    return is_whole;
}

static bool has_column(const struct plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->event_count; i++) {
        if (same_word(plan->events[i].name, name))
            return true;
    }
    return false;
}

static void add_value(struct arena *arena, struct plan *plan, const char *name)
{
    struct plan_term *term = arena_alloc(arena, sizeof(*term));
    *term = (struct plan_term){.raw_event = plan->raw_event_count, .factor = 1};
    *ARENA_PUSH(arena, plan->raw_events, plan->raw_event_count) =
        (struct raw_event){.name = name, .source = SOURCE_ADDED};
    *ARENA_PUSH(arena, plan->events, plan->event_count) =
        (struct plan_event){.name = name, .terms = term, .term_count = 1};
}

/* The plan, with the values that the programs named in the first pass. */
static const struct plan *with_values(struct arena *arena, const struct plan *plan,
                                      const struct pass_results *results)
{
    struct plan *extended = memcpy(arena_alloc(arena, sizeof(*plan)), plan, sizeof(*plan));
    extended->raw_event_count = extended->event_count = 0;
    for (size_t i = 0; i < plan->raw_event_count; i++)
        *ARENA_PUSH(arena, extended->raw_events, extended->raw_event_count) = plan->raw_events[i];
    for (size_t i = 0; i < plan->event_count; i++)
        *ARENA_PUSH(arena, extended->events, extended->event_count) = plan->events[i];
    for (const struct pass_result *result = results->items;
         result < results->items + results->count; result++) {
        for (size_t i = 0; result->pass == 0 && i < result->info.event_count; i++) {
            const char *name = result->info.events[i].name;
            if (name && is_programs_value(name) && !has_column(extended, name))
                add_value(arena, extended, name);
        }
    }
    return extended;
}

int exact_merge(const struct plan *plan, const char *const pass_directories[], size_t pass_count,
                const struct run *run)
{
    struct arena arena = {0};
    struct pass_results results = {0};
    for (size_t pass = 0; pass < pass_count; pass++)
        add_pass(&arena, &results, pass_directories[pass], pass);
    if (results.count > 0)
        match_results(&results);
    plan = with_values(&arena, plan, &results);

    struct joined empty = {.pass_count = pass_count};
    empty.plan = pass_add_common_event(&arena, plan, &empty.common);
    struct merging *merging = arena_alloc(&arena, sizeof(*merging));
    merging->schedule = schedule_build(&arena, plan, ALL_PASSES);
    merging->run = run;
    merging->place.directory = run->directory;
    merging->place.stand_in = directory_stand_in(&arena, getenv("TMPDIR"), geteuid(), run->name);
    merging->arena = &arena;
    merging->surveyed = result_info_empty().exact;
    merging->is_survey = plan->host_layout;
    bool is_whole = merge_all(merging, &results, &empty);
    merging->is_survey = false;
    if (plan->host_layout && is_whole)
        is_whole = merge_all(merging, &results, &empty);
    host_files_close(&merging->host_files);
    arena_release(&arena);
    return !is_whole;
}
