/* A series as a result's CSV with two more columns: each row's intervals in turn. */
#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "recorder/server/series.h"
#include "results/format.h"

/* With more foreign time for its own, a line has no socket events. */
#define MOST_MIXED 0.1

struct writing {
    const struct series *series;
    struct csv_writer csv;
    const struct look_thread *thread;
    const struct look_row *row;
    long double *changes; /* of the row's values, in the present line */
};

void series_write_header(struct side_source *side, const struct result_info *info, struct text *out)
{
    (void)side;
    text_add(out, RESULT_INTERVAL_START "," RESULT_INTERVAL_END ",");
    csv_write_header(out, info);
}

static int64_t number_of(long double value)
{
    struct count count = count_of_number(value);
    return count.present ? count.value : NO_NUMBER;
}

static void describe_row(struct writing *writing)
{
    struct result_row *cells = &writing->csv.row;
    for (enum result_column column = 0; column < COLUMN_NOTES; column++)
        cells->cells[column].number = NO_NUMBER;
    cells->cells[COLUMN_THREAD_INDEX].number = writing->thread->index;
    cells->cells[COLUMN_TID].number = writing->thread->tid;
    cells->cells[COLUMN_THREAD].text = writing->thread->name;
    cells->cells[COLUMN_THREAD_START_NS].number = writing->thread->start_ns;
    cells->cells[COLUMN_REGION].text = writing->row->region;
    cells->cells[COLUMN_PATH].text = writing->row->path;
    cells->cells[COLUMN_DEPTH].number = writing->row->depth;
}

static void set_values(struct writing *writing)
{
    const struct look *look = &writing->series->look;
    const struct series_row *own = writing->row->own;
    const long double *changes = writing->changes;
    struct result_row *cells = &writing->csv.row;
    cells->cells[COLUMN_THREADS].number = number_of(
        writing->thread->is_fold ? changes[LOOK_THREADS] : writing->row->now[LOOK_THREADS]);
    cells->cells[COLUMN_CALLS].number = number_of(changes[LOOK_CALLS]);
    cells->cells[COLUMN_TIME_NS].number = number_of(changes[LOOK_TIME_NS]);
    cells->cells[COLUMN_SELF_NS].number = number_of(changes[LOOK_SELF_NS]);
    cells->cells[COLUMN_OVERHEAD_NS].number = number_of(changes[LOOK_OVERHEAD_NS]);
    for (size_t i = 0; i < look->column_count; i++) {
        size_t event = look->event_of_column[i];
        cells->totals[i] = count_of_number(changes[LOOK_TOTAL(event)]);
        cells->selfs[i] = count_of_number(changes[LOOK_SELF(event)]);
        if (own->coverages)
            cells->totals[i].coverage = own->coverages[event];
    }
}

static void drop_mixed_counts(struct writing *writing)
{
    const struct look *look = &writing->series->look;
    const long double *changes = writing->changes;
    struct result_row *cells = &writing->csv.row;
    bool is_total_mixed = changes[LOOK_MIXED_NS] > MOST_MIXED * changes[LOOK_TIME_NS];
    bool is_self_mixed = changes[LOOK_SELF_MIXED_NS] > MOST_MIXED * changes[LOOK_SELF_NS];
    for (size_t i = 0; (is_total_mixed || is_self_mixed) && i < look->column_count; i++) {
        if (!look->events[look->event_of_column[i]].of_socket || !cells->selfs[i].present)
            continue;
        cells->notes |= NOTE_BIT(NOTE_UNSHARED);
        cells->totals[i] = is_total_mixed ? COUNT_ABSENT : cells->totals[i];
        cells->selfs[i] = is_self_mixed ? COUNT_ABSENT : cells->selfs[i];
    }
}

/* The interval that ends at this boundary, or the last. */
static void write_line(struct writing *writing, size_t boundary)
{
    const struct series *series = writing->series;
    bool has_changed = false;
    for (size_t i = 0; i < series->look.value_count; i++)
        has_changed |= i != LOOK_SELF_CPU_NS && islessgreater(writing->changes[i], 0);
    if (!has_changed)
        return;
    bool is_last = boundary == series->boundary_count;
    int64_t start_ns = boundary > 0 ? series->boundaries[boundary - 1].ns : series->start_ns;
    int64_t end_ns = is_last ? series->end_ns : series->boundaries[boundary].ns;
    struct text *out = writing->csv.out;
    text_add_unsigned(out, (uint64_t)start_ns);
    text_add_char(out, ',');
    text_add_unsigned(out, (uint64_t)MAX(end_ns, start_ns + 1));
    text_add_char(out, ',');
    set_values(writing);
    writing->csv.row.notes = writing->row->notes & ~(is_last ? 0 : NOTE_BIT(NOTE_OPEN));
    drop_mixed_counts(writing);
    csv_write_row(&writing->csv);
}

/* What the lines up to some point are to add up to, so that all of them add up to the total. */
static long double share_of_total(const struct writing *writing, size_t value, long double so_far)
{
    const struct series_row *own = writing->row->own;
    long double total = writing->row->now[value];
    bool may_fall = look_may_fall(&writing->series->look, value);
    if (own->scalings && own->scalings[value].level != 0) {
        long double level = own->scalings[value].level;
        so_far = may_fall ? so_far : so_far * total / MAX(MAX(level, own->recorded[value]), 1);
        so_far = (long double)(int64_t)so_far;
    }
    return isnan(total) || (!may_fall && so_far > total) ? total : so_far;
}

/*
 * A value can be absent at first, as when its event has not yet had a counter.
 * What it then starts with belongs to those lines too, by their time.
 */
static void fill_gap(long double sums[], const long double times[], size_t known, size_t next)
{
    long double gain = sums[next] - sums[known];
    long double time = times[next] - times[known];
    for (size_t line = known + 1; line < next; line++) {
        long double part = time > 0 ? gain * (times[line] - times[known]) / time : 0;
        sums[line] = sums[known] + (gain == (int64_t)gain ? (int64_t)part : part);
    }
}

/* Each value's sums start with 0, and end with the row's total. */
static void find_sums(const struct writing *writing, long double *all_sums, size_t line_count)
{
    const struct history *history = &((const struct series_row *)writing->row->own)->history;
    for (size_t value = 0; value < history->width; value++) {
        long double *sums = all_sums + value * (line_count + 1);
        long double recorded = 0;
        for (size_t line = 1, known = 0; line <= line_count; line++) {
            double change = line < line_count ? history_changes(history, line - 1)[value] : 0;
            if (isnan(change))
                continue;
            recorded += change;
            sums[line] = line < line_count ? share_of_total(writing, value, recorded)
                                           : writing->row->now[value];
            for (size_t gap = known + 1; isnan(sums[line]) && gap < line; gap++)
                sums[gap] = NAN;
            if (known + 1 < line && !isnan(sums[line]))
                fill_gap(sums, all_sums + LOOK_TIME_NS * (line_count + 1), known, line);
            known = line;
        }
    }
}

static void write_row(struct writing *writing, struct arena *arena)
{
    const struct series *series = writing->series;
    const struct history *history = &((const struct series_row *)writing->row->own)->history;
    size_t line_count = history->count + !series_row_has_rested(series, writing->row);
    long double *sums = arena_alloc(arena, history->width * (line_count + 1) * sizeof(*sums));
    find_sums(writing, sums, line_count);
    describe_row(writing);
    for (size_t line = 0; line < line_count; line++) {
        for (size_t value = 0; value < history->width; value++) {
            const long double *sum = &sums[value * (line_count + 1) + line];
            writing->changes[value] = sum[1] - sum[0];
        }
        write_line(writing, line < history->count ? series_boundary_at(series, history->ticks[line])
                                                  : series->boundary_count);
    }
}

static void write_threads(struct writing *writing, struct arena *arena)
{
    const struct look *look = &writing->series->look;
    writing->changes = arena_alloc(arena, look->value_count * sizeof(*writing->changes));
    struct arena_mark mark = arena_mark(arena);
    for (writing->thread = look->threads; writing->thread;
         writing->thread = writing->thread->next) {
        if (writing->thread->seen_in != look->number)
            continue;
        for (writing->row = writing->thread->rows; writing->row;
             writing->row = writing->row->next) {
            write_row(writing, arena);
            arena_rewind(arena, mark);
        }
    }
}

void series_write_lines(struct side_source *side, const struct result_info *info,
                        size_t process_index, struct text *out)
{
    const struct series *series = CONTAINER_OF(side, struct series, side);
    /* With no count of rows, the .ini says that there is no series. */
    if (!series->look.is_whole || series->look.has_failed)
        return;
    static struct arena scratch;
    jmp_buf escape;
    scratch.escape = &escape;
    if (setjmp(escape) == 0) {
        struct writing writing = {.series = series,
                                  .csv = csv_begin(&scratch, out, info, process_index)};
        write_threads(&writing, &scratch);
        info->processes->series_rows = writing.csv.row_count;
    } else {
        out->error = ENOMEM;
    }
    scratch.escape = NULL;
    arena_rewind(&scratch, (struct arena_mark){0});
}
