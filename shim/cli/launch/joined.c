#include "cli/launch/joined.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "events/added_values.h"

struct reading {
    struct joined *joined;
    size_t pass;
    const struct quantity **raw_events; /* NULL for those of other passes */
};

static const struct quantity *find_quantity(const struct record *record, const char *name)
{
    for (size_t i = 0; i < record->quantity_count; i++) {
        if (strcasecmp(record->quantities[i].total->name, name) == 0)
            return &record->quantities[i];
    }
    return NULL;
}

static void find_columns(struct reading *reading, const struct record *record)
{
    const struct plan *plan = reading->joined->plan;
    reading->raw_events = arena_alloc(reading->joined->arena,
                                      plan->raw_event_count * sizeof(const struct quantity *));
    for (size_t i = 0; i < plan->raw_event_count; i++) {
        const char *name = plan->raw_events[i].name;
        reading->raw_events[i] = find_quantity(record, name);
        if (!reading->raw_events[i] && is_programs_value(name))
            reading->raw_events[i] = &record->unlisted_value;
    }
}

static int64_t number_in(const struct csv_column *column)
{
    amount number = column_exact_number(column);
    return fabsl(number) < 0x1p63L ? (int64_t)number : NO_NUMBER;
}

static struct count count_in(const struct csv_column *column, const struct csv_column *coverage)
{
    struct count count = {.present = isfinite(column->number),
                          .coverage = !coverage->name           ? 1
                                      : isnan(coverage->number) ? -1
                                                                : (double)coverage->number};
    if (count.present && (amount)number_in(column) != column_exact_number(column))
        count.added = column->number;
    else
        count.value = number_in(column);
    return count;
}

static struct joined_row *add_row(const struct reading *reading, const struct record *record,
                                  uint64_t hash)
{
    struct joined *joined = reading->joined;
    struct arena *arena = joined->arena;
    size_t raw_events = joined->plan->raw_event_count;
    struct joined_row *row = arena_alloc(arena, sizeof(*row));
    struct result_row *result = &row->result;
    row->order = joined->row_count;
    for (enum result_column column = COLUMN_THREAD_INDEX; column < COLUMN_NOTES; column++) {
        const struct column_spec *spec = &result_columns[column];
        if (spec->unit == UNIT_TEXT)
            result->cells[column].text = arena_strdup(arena, record->fields[column]->text);
        else if (reading->pass == 0 || spec->merge_rule == MERGE_KEY)
            result->cells[column].number = number_in(record->fields[column]);
        else
            result->cells[column].number = NO_NUMBER;
    }
    if (reading->pass == 0 &&
        !distribution_parse(arena, &result->distribution, record->extras[EXTRA_HISTOGRAM]->text))
        result->distribution.count = 0;
    result->totals = arena_alloc(arena, 2 * raw_events * sizeof(struct count));
    result->selfs = result->totals + raw_events;
    for (size_t i = 0; i < 2 * raw_events; i++)
        result->totals[i] = COUNT_ABSENT;
    hash_table_add(&joined->table, arena, &row->link, hash);
    return *ARENA_PUSH(arena, joined->rows, joined->row_count) = row;
}

/* Rows that are no one thread's go by its name. */
static bool is_same_row(const struct result_row *row, const struct record *record)
{
    int64_t thread_index = number_in(record->fields[COLUMN_THREAD_INDEX]);
    return row->cells[COLUMN_THREAD_INDEX].number == thread_index &&
           strcmp(row->cells[COLUMN_PATH].text, record->fields[COLUMN_PATH]->text) == 0 &&
           (thread_index != NO_NUMBER ||
            strcmp(row->cells[COLUMN_THREAD].text, record->fields[COLUMN_THREAD]->text) == 0);
}

/* A thread may have a path twice; its first then matches the first, and so on. */
static struct joined_row *find_row(const struct reading *reading, const struct record *record)
{
    struct joined *joined = reading->joined;
    const struct csv_column *path = record->fields[COLUMN_PATH];
    uint64_t hash = hash_mix(hash_bytes(path->text, path->length),
                             (uint64_t)number_in(record->fields[COLUMN_THREAD_INDEX]));
    struct joined_row *found = NULL;
    for (struct hash_link *link = hash_table_chain(&joined->table, hash); link; link = link->next) {
        struct joined_row *row = (struct joined_row *)link;
        if (row->last_pass < reading->pass && is_same_row(&row->result, record) &&
            (!found || row->order < found->order))
            found = row;
    }
    return found ? found : add_row(reading, record, hash);
}

static void widen(struct bounds *bounds, amount value)
{
    if (isnan(value))
        return;
    if (bounds->passes == 0 || value < bounds->least)
        bounds->least = value;
    if (bounds->passes++ == 0 || value > bounds->most)
        bounds->most = value;
}

/*
 * What every pass counts is taken from the first or not at all. Otherwise work that moved to
 * another thread in a later pass would be in the sums twice.
 */
static bool may_take(const struct reading *reading, const struct joined_row *row, size_t raw_event)
{
    const struct joined *joined = reading->joined;
    return reading->raw_events[raw_event] && !row->result.totals[raw_event].present &&
           (reading->pass == 0 || (joined->plan->raw_events[raw_event].source == SOURCE_HARDWARE &&
                                   raw_event != joined->common));
}

static const char *join_record(void *context, const struct record *record)
{
    struct reading *reading = context;
    if (record->number == 0)
        find_columns(reading, record);
    struct joined_row *row = find_row(reading, record);
    row->passes++;
    row->last_pass = reading->pass;
    row->result.notes |= notes_parse(record->fields[COLUMN_NOTES]->text);
    const struct quantity *common = reading->raw_events[reading->joined->common];
    widen(&row->calls, record->fields[COLUMN_CALLS]->number);
    widen(&row->common, common ? common->total->number : NAN);
    for (size_t i = 0; i < reading->joined->plan->raw_event_count; i++) {
        const struct quantity *raw_event = reading->raw_events[i];
        if (!may_take(reading, row, i))
            continue;
        row->result.totals[i] = count_in(raw_event->total, raw_event->coverage);
        row->result.selfs[i] = count_in(raw_event->self, raw_event->coverage);
    }
    return NULL;
}

const char *joined_add_pass(struct joined *joined, size_t pass, const char *csv, long promised_rows)
{
    return rows_read(joined->arena, csv, (struct rows_promise){.count = promised_rows}, join_record,
                     &(struct reading){.joined = joined, .pass = pass});
}

static int compare_rows(const void *left_item, const void *right_item)
{
    const struct joined_row *left = *(const struct joined_row *const *)left_item;
    const struct joined_row *right = *(const struct joined_row *const *)right_item;
    int64_t left_index = left->result.cells[COLUMN_THREAD_INDEX].number;
    int64_t right_index = right->result.cells[COLUMN_THREAD_INDEX].number;
    if (left_index != right_index)
        return left_index < right_index ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

static struct count sum_terms(const struct plan_event *event, const struct count raw_events[])
{
    struct count sum = event->term_count > 0 ? count_exactly(0) : COUNT_ABSENT;
    for (size_t i = 0; i < event->term_count; i++)
        count_add(&sum, raw_events[event->terms[i].raw_event], event->terms[i].factor);
    return sum;
}

void joined_write_rows(struct joined *joined, const struct schedule *schedule,
                       struct csv_writer *writer)
{
    const struct plan *plan = schedule->plan;
    struct result_row *out = &writer->row;
    if (joined->row_count > 0)
        qsort(joined->rows, joined->row_count, sizeof(struct joined_row *), compare_rows);
    for (size_t i = 0; i < joined->row_count; i++) {
        const struct result_row *row = &joined->rows[i]->result;
        memcpy(out->cells, row->cells, sizeof(out->cells));
        out->notes = row->notes;
        out->distribution = row->distribution;
        for (size_t event = 0, column = 0; event < plan->event_count; event++) {
            if (!schedule_has_column(schedule, &plan->events[event]))
                continue;
            out->totals[column] = sum_terms(&plan->events[event], row->totals);
            out->selfs[column++] = sum_terms(&plan->events[event], row->selfs);
        }
        csv_write_row(writer);
    }
}
