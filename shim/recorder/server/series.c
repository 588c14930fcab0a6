#include "recorder/server/series.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* A stretch in which an event ran for less than this share of its usual goes on. */
#define LEAST_RUNNING_SHARE 0.25
#define LEAST_FIRST_COVERAGE 0.01
/* Until then, the same ticks may come to more nanoseconds at the next look, by up to this share. */
#define CLOCK_SETTLED_NS 2000000000
#define MOST_DRIFT 1e-4

static bool widen(void *array, size_t old_count, size_t count, size_t item_size)
{
    char *items = reallocarray(*(void **)array, count, item_size);
    if (items)
        memset((*(void **)array = items) + old_count * item_size, 0,
               (count - old_count) * item_size);
    return items != NULL;
}

#define WIDEN(items, old_count, count) widen(&(items), old_count, count, sizeof(*(items)))

/* A program may name a new value at any time. */
static bool fit_row(const struct look *look, struct series_row *own, bool is_scaled)
{
    size_t old = own->history.width;
    size_t width = look->value_count;
    size_t scaled = own->scalings ? old : 0;
    if ((is_scaled || own->scalings) && scaled < width &&
        !(WIDEN(own->scalings, scaled, width) && WIDEN(own->coverages, scaled, width)))
        return false;
    return old == width ||
           (WIDEN(own->recorded, old, width) && history_widen(&own->history, width));
}

static bool is_estimate(const struct count *count)
{
    return count->coverage >= 0 && count->coverage < 1;
}

static void scale(struct scaling *scaling, const struct count *count)
{
    scaling->level = 0;
    if (!count->present || !is_estimate(count) || count->span_ns <= 0)
        return;
    double counted = (double)count->pooled * count->coverage;
    double running_ns = count->span_ns * count->coverage;
    /* It has had a counter for a mere moment so far, which is nothing to scale from. */
    if (scaling->running_ns == 0 && count->coverage < LEAST_FIRST_COVERAGE) {
        scaling->level = NAN;
        return;
    }
    double more_running_ns = running_ns - scaling->running_ns;
    double more_ns = MAX(count->span_ns - scaling->span_ns, 0);
    if (more_running_ns <= LEAST_RUNNING_SHARE * count->coverage * more_ns) {
        scaling->level = scaling->estimate + more_ns * counted / running_ns;
        return;
    }
    double estimate = scaling->estimate + (counted - scaling->counted) * more_ns / more_running_ns;
    *scaling = (struct scaling){counted, running_ns, count->span_ns, estimate, estimate};
}

static void take_row(struct look *look, struct look_row *row, struct result_row *cells)
{
    struct series_row *own = row->own;
    bool is_scaled = false;
    for (size_t i = 0; i < look->column_count; i++)
        is_scaled |= is_estimate(&cells->totals[i]) || is_estimate(&cells->selfs[i]);
    look->has_failed |= !fit_row(look, own, is_scaled);
    for (size_t i = 0; own->scalings && !look->has_failed && i < look->column_count; i++) {
        size_t event = look->event_of_column[i];
        scale(&own->scalings[LOOK_TOTAL(event)], &cells->totals[i]);
        scale(&own->scalings[LOOK_SELF(event)], &cells->selfs[i]);
        own->coverages[event] = cells->totals[i].coverage;
    }
}

static size_t lines_past_first(const struct series_row *own)
{
    return MAX(own->history.count, 1) - 1;
}

bool series_row_has_rested(const struct series *series, const struct look_row *row)
{
    const struct series_row *own = row->own;
    size_t count = series->boundary_count;
    bool may_drift = count == 0 || series->boundaries[count - 1].ns < CLOCK_SETTLED_NS;
    long double drift_ns = may_drift ? 2 + MOST_DRIFT * row->now[LOOK_TIME_NS] : 0;
    return own->history.count > 0 && row->now[LOOK_CALLS] <= own->recorded[LOOK_CALLS] &&
           row->now[LOOK_TIME_NS] <= own->recorded[LOOK_TIME_NS] + drift_ns;
}

/* A thread is read while it runs, so a value may seem to fall. It is then held until it is back. */
static bool record_row(struct series *series, const struct look_row *row, int64_t tick,
                       double changes[])
{
    struct series_row *own = row->own;
    if (series_row_has_rested(series, row))
        return true;
    bool has_changed = false;
    for (size_t i = 0; i < own->history.width; i++) {
        long double level =
            own->scalings && own->scalings[i].level != 0 ? own->scalings[i].level : row->now[i];
        changes[i] = (double)(level - own->recorded[i]);
        if (changes[i] < 0 && !look_may_fall(&series->look, i))
            changes[i] = 0;
        if (!isnan(changes[i]) && changes[i] != 0) {
            own->recorded[i] += changes[i];
            has_changed |= i != LOOK_SELF_CPU_NS;
        }
    }
    series->line_count += has_changed && own->history.count > 0;
    return !has_changed || history_append(&own->history, tick, changes);
}

void series_cut(struct series *series, struct boundary boundary)
{
    struct look *look = &series->look;
    size_t count = series->boundary_count;
    double *changes = calloc(look->value_count, sizeof(*changes));
    bool is_kept = changes && WIDEN(series->boundaries, count, count + 1);
    for (const struct look_thread *thread = look->threads; thread; thread = thread->next) {
        if (thread->taken_in <= series->cut_in)
            continue;
        for (const struct look_row *row = thread->rows; row && is_kept; row = row->next)
            is_kept = record_row(series, row, boundary.tick, changes);
    }
    if (is_kept)
        series->boundaries[series->boundary_count++] = boundary;
    series->cut_in = look->number;
    free(changes);
    look->has_failed |= !is_kept;
}

static bool inherit(const struct look *look, struct series_row *heir, struct series_row *gone)
{
    if (!fit_row(look, gone, false))
        return false;
    for (size_t i = 0; i < look->value_count; i++)
        heir->recorded[i] += gone->recorded[i];
    return history_absorb(&heir->history, &gone->history);
}

/* With no heir, its work counts in the interval in which it shows up again. */
static void retire_row(struct look *look, struct look_row *row, struct look_row *heir)
{
    struct series *series = CONTAINER_OF(look, struct series, look);
    struct series_row *gone = row->own;
    series->line_count -= lines_past_first(gone);
    if (heir) {
        series->line_count -= lines_past_first(heir->own);
        look->has_failed |= !inherit(look, heir->own, gone);
        series->line_count += lines_past_first(heir->own);
    }
    history_release(&gone->history);
    free(gone->recorded);
    free(gone->scalings);
    free(gone->coverages);
}

struct series *series_create(int64_t interval_ns, int64_t start_ns)
{
    struct series *series = malloc(sizeof(*series));
    if (!series)
        return NULL;
    *series = (struct series){
        .look = {.own_size = sizeof(struct series_row), .amend = take_row, .retire = retire_row},
        .side = {series_write_header, series_write_lines},
        .interval_ns = interval_ns,
        .start_ns = start_ns,
        .looked_ns = start_ns,
        .merged_ticks = 2};
    look_init(&series->look);
    return series;
}

void series_destroy(struct series *series)
{
    look_release(&series->look);
    free(series->boundaries);
    free(series);
}

size_t series_boundary_at(const struct series *series, int64_t tick)
{
    size_t low = 0;
    for (size_t high = series->boundary_count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (series->boundaries[middle].tick < tick)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t next_boundary(const void *context, int64_t tick)
{
    const struct series *series = context;
    return series->boundaries[series_boundary_at(series, tick)].tick;
}

/* Keeps the newest quarter, and before it those that begin a stretch of `merged_ticks`. */
static void drop_boundaries(struct series *series)
{
    size_t kept = 0;
    int64_t last_tick = series->start_ns / series->interval_ns;
    for (size_t i = 0; i < series->boundary_count; i++) {
        struct boundary boundary = series->boundaries[i];
        if (i >= 3 * series->boundary_count / 4 ||
            boundary.tick / series->merged_ticks != last_tick / series->merged_ticks)
            series->boundaries[kept++] = boundary;
        last_tick = boundary.tick;
    }
    series->boundary_count = kept;
}

static void merge_old_intervals(struct series *series)
{
    size_t before = series->boundary_count;
    drop_boundaries(series);
    if (8 * series->boundary_count > 7 * before)
        series->merged_ticks *= 2;
    series->line_count = 0;
    for (const struct look_thread *thread = series->look.threads; thread; thread = thread->next) {
        for (const struct look_row *row = thread->rows; row; row = row->next) {
            struct series_row *own = row->own;
            history_merge(&own->history, next_boundary, series);
            series->line_count += lines_past_first(own);
        }
    }
}

/* One more interval is still open. */
static bool is_too_large(const struct series *series, size_t most_lines)
{
    return series->boundary_count >= SERIES_MOST_INTERVALS ||
           (series->line_count > most_lines && series->boundary_count >= SERIES_FEWEST_INTERVALS) ||
           (series->line_count > SERIES_MOST_LINES && series->boundary_count > 1);
}

void series_limit(struct series *series, size_t most_lines)
{
    while (is_too_large(series, most_lines))
        merge_old_intervals(series);
}
