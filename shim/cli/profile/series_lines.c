#include "cli/profile/series_lines.h"

#include <sys/param.h>

#include "cli/read/side_path.h"
#include "results/format.h"

/* Three decades, so that sums of two times cannot overflow. */
#define LATEST_NS 1e18

struct trial_start {
    const char *trial;
    int64_t ns;        /* since the epoch */
    int64_t length_ns; /* to the end of the last line that was read */
};

struct reading {
    struct profile *profile;
    const struct result *result;
    struct trial_start *start;
    line_visitor *visit;
    void *context;
};

static struct trial_start *find_start(const struct profile *profile, const char *trial)
{
    for (size_t i = profile->trial_start_count; i-- > 0;) {
        if (text_equal(profile->trial_starts[i].trial, trial))
            return &profile->trial_starts[i];
    }
    return NULL;
}

void series_note_start(struct profile *profile, const char *trial, const struct result_info *info)
{
    for (size_t i = 0; i < info->process_count; i++) {
        int64_t ns = info->processes[i].series_start_ns;
        struct trial_start *start = ns > 0 ? find_start(profile, trial) : NULL;
        if (start)
            start->ns = MIN(start->ns, ns);
        else if (ns > 0)
            *ARENA_PUSH(profile->arena, profile->trial_starts, profile->trial_start_count) =
                (struct trial_start){.trial = trial, .ns = ns};
    }
}

static bool has_series(const struct process_status *process)
{
    return process->sides & 1U << SIDE_SERIES && process->series_rows >= 0 &&
           process->interval_ns > 0 && (double)process->interval_ns < LATEST_NS &&
           process->series_start_ns > 0;
}

static void widen(struct interval *range, struct interval time)
{
    range->start = range->end > 0 ? MIN(range->start, time.start) : time.start;
    range->end = MAX(range->end, time.end);
}

static const char *take_line(void *context, const struct record *record)
{
    const struct reading *reading = context;
    const struct result *result = reading->result;
    struct profile *profile = reading->profile;
    double start = record->extras[EXTRA_START_NS]->number;
    double end = record->extras[EXTRA_END_NS]->number;
    if (!(start >= 0 && end >= start + 1 && end < LATEST_NS))
        return arena_printf(profile->arena,
                            "row %zu has no " RESULT_INTERVAL_START
                            " before its " RESULT_INTERVAL_END,
                            record->number + 1);
    double index = result->is_of_host ? record->fields[COLUMN_PROCESS_INDEX]->number : 0;
    /* A process that has just ended may not have its section yet. */
    if (!(index >= 0 && index < (double)result->process_count))
        return NULL;
    const struct process_status *process = &result->processes[(size_t)index];
    if (process->is_absent || !has_series(process))
        return NULL;
    int64_t offset_ns = MIN(process->series_start_ns - reading->start->ns, (int64_t)LATEST_NS);
    const struct series_line line = {
        record, process, {(int64_t)start + offset_ns, (int64_t)end + offset_ns}, offset_ns};
    widen(&profile->recorded, line.time);
    reading->start->length_ns = MAX(reading->start->length_ns, line.time.end);
    const struct merge_options *options = &profile->options;
    int64_t middle = line.time.start + (line.time.end - line.time.start) / 2;
    if (middle < options->from_ns || (options->to_ns > 0 && middle >= options->to_ns))
        return NULL;
    widen(&profile->shown, line.time);
    return reading->visit(reading->context, &line);
}

const char *series_loss(struct arena *arena, const struct result *result)
{
    EACH_PROCESS_OF (result, process) {
        if (process->interval_ns > 0 && process->side_error && !has_series(process))
            return arena_printf(arena, "its intervals could not be written to the folder %s/: %s",
                                side_folder(SIDE_SERIES), process->side_error);
    }
    return NULL;
}

const char *series_lines_read(struct profile *profile, struct arena *scratch,
                              const struct result *result, line_visitor *visit, void *context)
{
    struct rows_promise promise = {0, result->is_of_host};
    bool has_any = false;
    for (size_t i = 0; i < result->process_count; i++) {
        const struct process_status *process = &result->processes[i];
        has_any |= has_series(process);
        /* A running process's file may be newer, with fewer rows as its intervals were merged. */
        if (has_series(process) && process->state == STATE_FINAL && !process->is_superseded)
            promise.count = MIN(promise.count + MIN(process->series_rows, INT32_MAX), INT32_MAX);
    }
    if (!has_any && result->rows == 0)
        return NULL;
    if (!has_any) {
        const char *loss = series_loss(profile->arena, result);
        return loss ? loss : "it has no intervals";
    }
    struct reading reading = {profile, result, find_start(profile, result->trial), visit, context};
    const char *path = side_path_of(scratch, &result->files, SIDE_SERIES);
    const char *error = rows_read(scratch, path, promise, take_line, &reading);
    return error ? arena_printf(scratch, "in its series, %s: %s", path, error) : NULL;
}

double series_running_share(const struct profile *profile, struct interval time)
{
    if (profile->repeats <= 1)
        return 1;
    double ns = 0;
    for (size_t i = 0; i < profile->trial_start_count; i++)
        ns += (double)MAX(MIN(profile->trial_starts[i].length_ns, time.end) - time.start, 0);
    return MIN(ns / (double)(time.end - time.start) / (double)profile->repeats, 1);
}

bool series_is_in_some_result(const struct profile *profile)
{
    for (size_t i = 0; i < profile->result_count; i++) {
        EACH_PROCESS_OF (&profile->results[i], process) {
            if (has_series(process))
                return true;
        }
    }
    return false;
}
